% Bounded timestamps (5.5.5). Node X takes the steps step(X,S), from 0 up to an end of its own.
time(0..horizon-1).
tsucc(S,S+1) :- time(S), time(S+1).
step(X,0) :- all(X), not crashed(X).
{ step(X,T) } :- step(X,S), tsucc(S,T).

% Where a message to Y may arrive. One that is in flight delivers nothing and orders nothing.
arrival(Y,T) :- step(Y,T).
arrival(Y,in_flight) :- all(Y).

% Finitely many messages arrive at one step (5.5.7.4). Rule 5.10 is with each message relation.
isSmaller(Y,T,X,S) :- hasSender(Y,T,X,S), hasSender(Y,T,X,S'), S < S'.  % (5.11)
hasMax(Y,T,X) :- hasSender(Y,T,X,S), not isSmaller(Y,T,X,S).  % (5.12)
rcvInf(Y,T) :- hasSender(Y,T,X,S), not hasMax(Y,T,X).  % (5.13)

% The trace: fact F holds at step S of X, is sent there to arrive at step T of Y, or is received.
received(Y,T,F) :- message(X,S,Y,T,F), time(T).
received(Y,T,F) :- unsent(Y,T,F).
#show step/2.
#show holds/3.
#show message/5.
#show received/3.

#defined crashed/1. #defined hasSender/4. #defined holds/3. #defined message/5.
#defined memory/3. #defined bad_arithmetic/0. #defined past_max_int/0.
#defined before/4. #defined loop/2. #defined looping/2. #defined reliable/1. #defined restarted/2.
#defined lossy/1. #defined duplicating/1. #defined event/3.
#defined unsent/3. #defined replayed/4. #defined noticed/4.
