% A step has one event or none: a receipt, or a fact that `#serial` names. Two copies are two events.
:- step(Y,T), #count { F,receipt : received(Y,T,F); F,choice : event(Y,T,F) } > 1.
:- step(Y,T), #count { X,S,F : message(X,S,Y,T,F); R,F : replayed(Y,R,T,F); F : noticed(X,Y,T,F) } > 1.
