% A lasso: the steps of X from L on are its loop, and repeat for ever. The others are its stem.
1 { loop(X,L) : step(X,L) } 1 :- all(X), not crashed(X).
looping(X,S) :- loop(X,L), step(X,S), L <= S.
#show loop/2.

% A channel is an addressee and a fact.
sent_in_loop(Y,F) :- message(X,S,Y,T,F), looping(X,S).
arrives_in_loop(Y,F) :- received(Y,T,F), looping(Y,T).

% A fact is ultimate at a node that holds it at every step of its loop (6.4).
lapses(X,F) :- loop(X,L), holds(X,L,F), looping(X,S), not holds(X,S,F).
ultimate(X,F) :- loop(X,L), holds(X,L,F), not lapses(X,F).

#defined timed/2. #defined ample/2. #defined free/2. #defined output/1.
