% Lasso condition 2: delivery is fair.
:- message(X,S,Y,in_flight,F), not lossy(F), not arrives_in_loop(Y,F), not crashed(Y).
:- sent_in_loop(Y,F), not arrives_in_loop(Y,F), not crashed(Y).
