% Lasso condition 3: loops pay for what they borrow.
borrowed(X,S,Y,F) :- message(X,S,Y,T,F), not looping(X,S), looping(Y,T).
repaid(X,S,Y,F) :- message(X,S,Y,in_flight,F), looping(X,S).
:- arrives_in_loop(Y,F), not ample(Y,F), not duplicating(F),
   #sum { 1,X,S : borrowed(X,S,Y,F); -1,X,S : repaid(X,S,Y,F) } > 0.
