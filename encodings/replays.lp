% At a restart, each logged fact that the node has received is put in flight to it again. It arrives
% once, in the stem.
replay(Y,R,F) :- restarted(Y,R), received(Y,T,F), T < R, logged(F).
{ replayed(Y,R,T,F) } :- replay(Y,R,F), step(Y,T), not looping(Y,T), not before(Y,T,Y,R).
:- replayed(Y,R,T,F), replayed(Y,R,U,F), T < U.
:- replay(Y,R,F), loop(Y,_), not lossy(F), not replayed(Y,R,_,F).
unsent(Y,T,F) :- replayed(Y,R,T,F).
