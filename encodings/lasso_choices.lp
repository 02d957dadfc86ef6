% A fair fact that a loop offers holds in that loop.
taken(X,F) :- offered(X,S,F), looping(X,S), holds(X,S,F).
:- offered(X,S,F), looping(X,S), not taken(X,F).
