% Aggregates. A rule gives element(Function,Group,Tuple,Value), and reads
% aggregate(Function,Group,Result). An empty group has no result.
#defined element/4. #defined of_property/1.
group(Function,G) :- element(Function,G,_,_).

aggregate(count,G,N) :- group(count,G), N = #count { T : element(count,G,T,_) }.

beaten(min,G,V) :- element(min,G,_,V), element(min,G,_,W), W < V.
beaten(max,G,V) :- element(max,G,_,V), element(max,G,_,W), W > V.
aggregate(Function,G,V) :- element(Function,G,_,V), Function = (min;max), not beaten(Function,G,V).

% clingo's sums wrap, so gains and losses are summed apart, each in two digits of base 65536.
summand(G,T,V) :- element(sum,G,T,V), V <= 2147483647.
not_numbers(G) :- element(sum,G,_,V), V > 2147483647.
digits(G,Sign,High,Low) :- group(sum,G), Sign = (1;-1),
    High = #sum { |V/65536|,T : summand(G,T,V), Sign = 1, V > 0; |V/65536|,T : summand(G,T,V), Sign = -1, V < 0 },
    Low = #sum { |V\65536|,T : summand(G,T,V), Sign = 1, V > 0; |V\65536|,T : summand(G,T,V), Sign = -1, V < 0 }.
total(G,H-H'+(L-L'-Low)/65536,Low) :- digits(G,1,H,L), digits(G,-1,H',L'), Low = (L-L')&65535.
aggregate(sum,G,High*65536+Low) :- total(G,High,Low), -32768 <= High, High < 32768, not not_numbers(G).
undefined_sum(G) :- group(sum,G), not aggregate(sum,G,_).
bad_arithmetic :- undefined_sum(G), not of_property(G).
