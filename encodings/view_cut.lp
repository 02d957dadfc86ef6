% The property reads a cut: the last step of every node, if these are causally unordered.
viewed(X,S) :- step(X,S), not step(X,S+1).
:- viewed(X,S), message(X,S,Y,T,F), time(T).
:- crashed(X).
view(X,F) :- viewed(X,S), holds(X,S,F).
flying(Y,F) :- message(X,S,Y,in_flight,F), not viewed(X,S).
