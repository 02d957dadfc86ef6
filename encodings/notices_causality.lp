% A notice comes after all steps of the node that has crashed.
before(X,S,Y,T) :- noticed(X,Y,T,F), step(X,S).
:- before(X,S,X,S).
