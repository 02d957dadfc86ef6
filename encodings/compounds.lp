% A tuple is columns(L) and a set is set(L), where the list L is 0 or (Item,Rest). A rule asks with
% arguments(Op,A,B) and reads made(Op,A,B,R).
#defined arguments/3. #defined element/4.
made(Op,A,B,undefined) :- arguments(Op,A,B), undefined = (A;B).
asked(Op,A,B) :- arguments(Op,A,B), A != undefined, B != undefined.

made(prepend,V,L,(V,L)) :- asked(prepend,V,L).
made(columns,L,0,columns(L)) :- asked(columns,L,0).
made(set,L,0,set(L)) :- asked(set,L,0).

made(insert,V,0,(V,0)) :- asked(insert,V,0).
made(insert,V,(V,L),(V,L)) :- asked(insert,V,(V,L)).
made(insert,V,(W,L),(V,(W,L))) :- asked(insert,V,(W,L)), (V,) < (W,).
asked(insert,V,L) :- asked(insert,V,(W,L)), (W,) < (V,).
made(insert,V,(W,L),(W,M)) :- asked(insert,V,(W,L)), (W,) < (V,), made(insert,V,L,M).

% rest(C,I,L): L is the list of C from its item I on. An item that a value lacks is 0.
rest(columns(L),0,L) :- asked(item,columns(L),_).
rest(set(L),0,L) :- asked((member;has),set(L),_).
rest(C,I+1,L) :- rest(C,I,(_,L)).
found(item,columns(L),I,V) :- asked(item,columns(L),I), rest(columns(L),I,(V,_)).
found(has,set(L),V,1) :- asked(has,set(L),V), rest(set(L),_,(V,_)).
made(Op,A,B,R) :- found(Op,A,B,R).
made(Op,A,B,0) :- asked(Op,A,B), Op = (item;has), not found(Op,A,B,_).
made(member,set(L),0,V) :- asked(member,set(L),0), rest(set(L),_,(V,_)).

% The aggregate `set`. members(G,L): L is the list of a group's values, from one of them on.
below(G,V,W) :- element(set,G,_,V), element(set,G,_,W), (V,) < (W,).
apart(G,V,W) :- below(G,V,U), below(G,U,W).
members(G,(V,0)) :- element(set,G,_,V), not below(G,V,_).
members(G,(V,(W,L))) :- below(G,V,W), not apart(G,V,W), members(G,(W,L)).
aggregate(set,G,set((V,L))) :- members(G,(V,L)), not below(G,_,V).
