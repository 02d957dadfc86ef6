% In a loose window, a channel that one node sends on three times stands for one that is sent on for
% ever: its fact may also arrive with no sender in the window.
sends(X,S,Y,F) :- message(X,S,Y,T,F).
ample(Y,F) :- sends(X,_,Y,F), #count { S : sends(X,S,Y,F) } >= often.
{ from_beyond(Y,T,F) } :- ample(Y,F), step(Y,T).
received(Y,T,F) :- from_beyond(Y,T,F).
