% Any number of lossy messages never arrive. Nor do up to `lose` others, sent in stems between
% different nodes.
arrival(Y,lost) :- all(Y).
dropped(X,S,Y,F) :- message(X,S,Y,lost,F), not lossy(F).
:- dropped(X,S,X,F).
:- dropped(X,S,Y,F), looping(X,S).
:- #count { X,S,Y,F : dropped(X,S,Y,F) } > lose.
