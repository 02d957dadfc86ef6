% A queue repeats if each message of a stem arrives, none goes from a loop to a stem, and it has the
% same batches when the loops end as when they begin.
:- fate(X,Y,Q,S,in_flight), not looping(X,S), not crashed(Y).
:- fate(X,Y,Q,S,T), looping(X,S), time(T), not looping(Y,T), not crashed(Y).
waiting(first,X,Y,Q,S,F) :- queued(X,Y,Q,S,T,F), not looping(X,S), looping(Y,T).
waiting(last,X,Y,Q,S,F) :- queued(X,Y,Q,S,in_flight,F), looping(X,S), not crashed(Y).
place(E,X,Y,Q,N,F) :- waiting(E,X,Y,Q,S,F), N = #count { R : waiting(E,X,Y,Q,R,_), R < S }.
:- place(first,X,Y,Q,N,F), not place(last,X,Y,Q,N,F).
:- place(last,X,Y,Q,N,F), not place(first,X,Y,Q,N,F).
