% An SZ-model may borrow from the future for ever: a free channel that is sent to in a loop is
% ample.
ample(Y,F) :- sent_in_loop(Y,F), free(Y,F).
