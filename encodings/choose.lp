% Of each group G that a rule with `choose` offers, just one fact holds.
:- candidate(X,S,G,_), #count { F : candidate(X,S,G,F), holds(X,S,F) } != 1.
