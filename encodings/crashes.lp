% Up to `crash` nodes, never all, have no loop, and perhaps no step.
{ crashed(X) : all(X), not reliable(X) } crash.
{ step(X,0) } :- crashed(X).
:- crashed(X) : all(X).
