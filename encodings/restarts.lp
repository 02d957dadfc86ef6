% Up to `restart` steps follow a restart, each in a stem and after step 0. Start() holds again.
{ restarted(X,S) } :- step(X,S), S != 0, not reliable(X), not looping(X,S).
:- #count { X,S : restarted(X,S) } > restart.
r_Start(X,S) :- restarted(X,S).
#show restarted/2.
