% A value that could grow without end is followed up to max_int. Strings sort after integers.
% The tuples keep the bounds from clingo 5.6's inference of ranges, which overflows.
within_bound(V) :- growing(V), (-max_int,) <= (V,), (V,) <= (max_int,).
within_bound(V) :- growing(V), V > 2147483647.
past_max_int :- growing(V), not within_bound(V).
