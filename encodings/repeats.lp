% After its first arrival, a duplicating message may arrive at any step.
has_arrived(Y,T,F) :- message(X,S,Y,T,F), time(T), duplicating(F).
{ unsent(Y,U,F) } :- has_arrived(Y,T,F), step(Y,U), T < U.
