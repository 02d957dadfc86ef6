% In a loose window, a channel that one node sends on three times stands for one that is sent on for
% ever, and is ample.
sends(X,S,Y,F) :- message(X,S,Y,T,F).
ample(Y,F) :- sends(X,_,Y,F), #count { S : sends(X,S,Y,F) } >= often.
