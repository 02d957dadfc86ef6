% In the queue Q from X to Y, no message arrives before one of an earlier step. in_flight sorts after
% every step.
queued(X,Y,Q,S,T,F) :- message(X,S,Y,T,F), queue(Q,F), T != lost.
fate(X,Y,Q,S,T) :- queued(X,Y,Q,S,T,F).
:- fate(X,Y,Q,S,T), fate(X,Y,Q,S',T'), S < S', T' < T.
