% An SZ-model may borrow from the future for ever: on a free channel that is sent to in a loop, the
% fact may also arrive with no sender in the window.
ample(Y,F) :- sent_in_loop(Y,F), free(Y,F).
{ from_beyond(Y,T,F) } :- ample(Y,F), step(Y,T).
received(Y,T,F) :- from_beyond(Y,T,F).
