% A value that could grow without end is followed while its integers are within max_int, and it has
% at most max_depth levels of tuples and sets. Strings sort after integers, and before (0,).
% The tuples keep the bounds from clingo 5.6's inference of ranges, which overflows.
measured(V,max_depth) :- growing(V).
measured(L,D-1) :- measured((columns(L);set(L)),D), D != 0.
measured((V;L),D) :- measured((V,L),D).
fits(V,D) :- measured(V,D), (-max_int,) <= (V,), (V,) <= (max_int,).
fits(V,D) :- measured(V,D), V > 2147483647, V < (0,).
fits((V,L),D) :- measured((V,L),D), fits(V,D), fits(L,D).
fits(C,D) :- measured(C,D), C = (columns(L);set(L)), fits(L,D-1).
within_bound(V) :- growing(V), fits(V,max_depth).
past_max_int :- growing(V), not within_bound(V).
