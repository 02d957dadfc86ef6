% A prefix: every node that lives takes every step. With --project, clingo gives one model for each trace.
:- all(X), time(S), not step(X,S), not crashed(X).
#project holds/3.
#project step/2.
#project restarted/2.
