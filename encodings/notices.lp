% A detector tells each other node of a crash, once and in that node's stem. tells(X,F): F says that
% X has crashed.
notice(X,Y,F) :- crashed(X), tells(X,F), all(Y), X != Y.
{ noticed(X,Y,T,F) } :- notice(X,Y,F), step(Y,T), not looping(Y,T).
:- noticed(X,Y,T,F), noticed(X,Y,U,F), T < U.
:- notice(X,Y,F), loop(Y,_), not lossy(F), not noticed(X,Y,_,F).
unsent(Y,T,F) :- noticed(X,Y,T,F).

% With no loops, only a notice shows a crash.
:- crashed(X), not loop(_,_), not noticed(X,_,_,_).
