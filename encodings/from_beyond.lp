% On an ample channel, the fact may also arrive with no sender in the window.
{ from_beyond(Y,T,F) } :- ample(Y,F), step(Y,T).
received(Y,T,F) :- from_beyond(Y,T,F).
