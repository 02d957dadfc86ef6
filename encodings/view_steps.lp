% The property reads each step of a node that has a loop. A step is followed by itself, by the later
% ones, and by those of the loop.
view((X,S),F) :- holds(X,S,F), not crashed(X).
follows((X,S),(X,T)) :- step(X,S), step(X,T), S <= T.
follows((X,S),(X,T)) :- step(X,S), looping(X,T).
