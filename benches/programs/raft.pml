/* examples/protocols/raft.ded for Spin: one process for each server, and one event for each step.

   Build with -DSERVERS=2..5 -DTERMS=1..4 -DENTRIES=1..4 -DRESTARTS=n, and any of:
     -DBLIND    a bug: a voter does not compare logs
     -DREVOTE   a bug: a restart forgets the vote
     -DEAGER    a leader sends every append as soon as it can, and not at a step of its own

   The network is a set. A message stays in it until it can no longer change anything, and need never arrive.
   stateright/src/raft.rs has the same states, and says why nothing is lost by those that are left out. */

#ifndef BLIND
#define BLIND 0
#endif
#ifndef REVOTE
#define REVOTE 0
#endif
#ifndef EAGER
#define EAGER 0
#endif

#define FOLLOWER 0
#define CANDIDATE 1
#define LEADER 2

#define me _pid
/* The other servers that a majority needs. */
#define NEEDED (SERVERS / 2)

byte term[SERVERS], role[SERVERS], voted[SERVERS], last[SERVERS], commit[SERVERS];
byte votes[SERVERS], ballots[SERVERS];  /* for a candidate: the votes sent, and those received */
#if REVOTE
byte backers[SERVERS];                  /* who sent them, since a server may vote twice */
#endif
byte restarts = RESTARTS;               /* how many are left */
byte won;                               /* a bit for each term that has had a leader */

byte logs[SERVERS * (ENTRIES + 1)];
byte canvasses[TERMS * SERVERS];
byte appends[TERMS * SERVERS * ENTRIES];
byte payloads[TERMS * ENTRIES];
byte acks[TERMS * SERVERS], matches[TERMS * SERVERS];

/* The term of x's entry i, or 0. */
#define LOG(x, i) logs[(x) * (ENTRIES + 1) + (i)]
/* The rank of c's log when it stood in term t, or 0 if no canvass is in flight. */
#define CANVASS(t, c) canvasses[((t) - 1) * SERVERS + (c)]
/* Bit k: an append of entry i, with commit index k, is in flight to y. */
#define APPEND(t, y, i) appends[(((t) - 1) * SERVERS + (y)) * ENTRIES + (i) - 1]
/* What those appends carry: 16 * the entry before + the entry. */
#define PAYLOAD(t, i) payloads[((t) - 1) * ENTRIES + (i) - 1]
/* Bit i: f's `stored` for entry i is in flight to the leader of term t. */
#define STORED(t, f) acks[((t) - 1) * SERVERS + (f)]
/* The highest of them that has arrived. */
#define MATCH(t, f) matches[((t) - 1) * SERVERS + (f)]

#define MIN(a, b) ((a) < (b) -> (a) : (b))
#define UP_TO(n) ((2 << (n)) - 1)
#define RANK (BLIND -> 1 : 1 + 8 * LOG(me, last[me]) + last[me])
#define GRANTS(t, c) (!voted[me] && CANVASS(t, c) >= RANK)
#define FITS(t, i) (LOG(me, (i) - 1) == PAYLOAD(t, i) >> 4)
/* The commit indexes that can never tell y anything new. */
#define KNOWN(y) (restarts -> 1 : UP_TO(commit[y]))
#define OFFER(i) (1 << MIN(commit[me], i))
#define IS_NEWS(y, i) (y != me && i <= last[me] && term[y] <= term[me] && !(APPEND(term[me], y, i) & OFFER(i)) \
    && !(term[y] == term[me] && LOG(y, i) == LOG(me, i) && (KNOWN(y) & OFFER(i))))

/* The event that was chosen, and scratch space. None of it outlasts a step. */
hidden byte msg_term, peer, i, k, x, z, u, j, n;

inline step_down() {
    if
    :: role[me] == LEADER -> for (x : 0 .. SERVERS - 1) { STORED(term[me], x) = 0; MATCH(term[me], x) = 0 }
    :: else
    fi;
    take_role(FOLLOWER)
}

inline take_role(new) {
    role[me] = new; votes[me] = 0; ballots[me] = 0
#if REVOTE
    ; backers[me] = 0
#endif
}

inline hear() {
    if
    :: msg_term > term[me] -> step_down(); term[me] = msg_term; voted[me] = 0
    :: else
    fi
}

/* Drops the messages that y's state has made useless. */
inline prune(y) {
    for (u : 1 .. term[y]) {
        n = 0;
        for (x : 0 .. SERVERS - 1) { n = n || term[x] < u || term[x] == u && (!voted[x] || REVOTE && restarts) };
        if
        :: !n -> for (x : 0 .. SERVERS - 1) { CANVASS(u, x) = 0 }
        :: else
        fi;
        for (j : 1 .. ENTRIES) {
            if
            :: APPEND(u, y, j) && (u < term[y] || LOG(y, j) == (PAYLOAD(u, j) & 15)) ->
                APPEND(u, y, j) = (u < term[y] -> 0 : APPEND(u, y, j) & ~KNOWN(y));
                n = 0;
                for (x : 0 .. SERVERS - 1) { n = n | APPEND(u, x, j) };
                PAYLOAD(u, j) = (n -> PAYLOAD(u, j) : 0)
            :: else
            fi
        }
    }
}

inline send(y, index) {
    APPEND(term[me], y, index) = APPEND(term[me], y, index) | OFFER(index);
    PAYLOAD(term[me], index) = 16 * LOG(me, index - 1) + LOG(me, index)
}

#define COMMITTED(a) (j <= commit[a] && LOG(a, j))
#define LACKS(a, b) (role[a] == LEADER && term[a] > term[b] && COMMITTED(b))

/* The properties of logs, between this server and each other. */
inline check() {
    for (x : 0 .. SERVERS - 1) {
        for (j : 1 .. ENTRIES) {
            if
            :: LOG(me, j) == LOG(x, j) ->
                assert(!LOG(me, j) || LOG(me, j - 1) == LOG(x, j - 1))  /* logs part and meet */
            :: else ->
                assert(!LACKS(me, x) && !LACKS(x, me));                 /* a leader lacks an entry */
                assert(!(COMMITTED(me) && COMMITTED(x)))                /* commits differ */
            fi
        }
    }
}

/* Follows each change to a leader's log or commit index, and its election. */
inline lead() {
#if EAGER
    for (x : 0 .. SERVERS - 1) {
        for (j : 1 .. last[me]) {
            if
            :: IS_NEWS(x, j) -> send(x, j)
            :: else
            fi
        }
    };
#endif
    check()
}

inline on_timeout() {
    msg_term = term[me] + 1;
    hear();
    role[me] = CANDIDATE;
    voted[me] = 1;
    CANVASS(msg_term, me) = RANK;
    prune(me)
}

inline on_canvass() {
    hear();
    if
    :: GRANTS(msg_term, peer) ->
        voted[me] = 1;
        if
        :: role[peer] == CANDIDATE && term[peer] == msg_term && votes[peer] < NEEDED ->
#if REVOTE
            votes[peer] = votes[peer] + !(backers[peer] & 1 << me);
            backers[peer] = backers[peer] | 1 << me
#else
            votes[peer]++
#endif
        :: else
        fi
    :: else
    fi;
    prune(me)
}

inline on_vote() {
    ballots[me]++;
    if
    :: ballots[me] == NEEDED ->
        assert(!(won & 1 << term[me]));                                 /* two leaders in a term */
        won = won | 1 << term[me];
        take_role(LEADER);
        lead()
    :: else
    fi
}

inline on_append() {
    hear();
    if
    :: FITS(msg_term, i) ->
        if
        :: LOG(me, i) != (PAYLOAD(msg_term, i) & 15) ->
            for (j : i + 1 .. ENTRIES) { LOG(me, j) = 0 };
            LOG(me, i) = PAYLOAD(msg_term, i) & 15;
            last[me] = i;
            for (x : 0 .. SERVERS - 1) {
                if
                :: role[x] == LEADER && term[x] == msg_term && LOG(me, i) == msg_term && i > commit[x] ->
                    STORED(msg_term, me) = STORED(msg_term, me) | 1 << i
                :: else
                fi
            }
        :: else
        fi;
        commit[me] = (k > commit[me] -> k : commit[me]);
        check()
    :: else
    fi;
    prune(me)
}

inline on_stored() {
    msg_term = term[me];
    MATCH(msg_term, peer) = i;
    STORED(msg_term, peer) = STORED(msg_term, peer) & ~UP_TO(i);
    for (j : commit[me] + 1 .. i) {
        n = 0;
        for (x : 0 .. SERVERS - 1) { n = n + (MATCH(msg_term, x) >= j) };
        commit[me] = (n >= NEEDED && LOG(me, j) == msg_term -> j : commit[me])
    };
    for (x : 0 .. SERVERS - 1) {
        STORED(msg_term, x) = STORED(msg_term, x) & ~UP_TO(commit[me]);
        MATCH(msg_term, x) = (MATCH(msg_term, x) > commit[me] -> MATCH(msg_term, x) : 0)
    };
    lead()
}

inline on_restart() {
    restarts--;
    step_down();
    commit[me] = 0;
    voted[me] = voted[me] && !REVOTE;
    for (z : 0 .. SERVERS - 1) { prune(z) };
    skip
}

/* EACH_SERVER(M, a) is M(a, 0) M(a, 1) ..., so that every message has an option with a constant guard. */
#define SERVERS_2(M, a) M(a, 0) M(a, 1)
#define SERVERS_3(M, a) SERVERS_2(M, a) M(a, 2)
#define SERVERS_4(M, a) SERVERS_3(M, a) M(a, 3)
#define SERVERS_5(M, a) SERVERS_4(M, a) M(a, 4)
#define TERMS_1(M, a) M(a, 1)
#define TERMS_2(M, a) TERMS_1(M, a) M(a, 2)
#define TERMS_3(M, a) TERMS_2(M, a) M(a, 3)
#define TERMS_4(M, a) TERMS_3(M, a) M(a, 4)
#define ENTRIES_1(M, a) M(a, 1)
#define ENTRIES_2(M, a) ENTRIES_1(M, a) M(a, 2)
#define ENTRIES_3(M, a) ENTRIES_2(M, a) M(a, 3)
#define ENTRIES_4(M, a) ENTRIES_3(M, a) M(a, 4)
#define COMMITS_1(M, a, b) M(a, b, 0) M(a, b, 1)
#define COMMITS_2(M, a, b) COMMITS_1(M, a, b) M(a, b, 2)
#define COMMITS_3(M, a, b) COMMITS_2(M, a, b) M(a, b, 3)
#define COMMITS_4(M, a, b) COMMITS_3(M, a, b) M(a, b, 4)
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define EACH_SERVER JOIN(SERVERS_, SERVERS)
#define EACH_TERM JOIN(TERMS_, TERMS)
#define EACH_ENTRY JOIN(ENTRIES_, ENTRIES)

#define PICK_CANVASS(T, C) :: d_step { \
    CANVASS(T, C) && C != me && (term[me] < T || term[me] == T && GRANTS(T, C)) -> msg_term = T; peer = C }
#define PICK_APPEND_WITH(T, I, K) :: d_step { \
    (APPEND(T, me, I) & 1 << K) && (term[me] < T || FITS(T, I)) -> msg_term = T; i = I; k = K }
#define PICK_APPEND(T, I) COMMITS_##I(PICK_APPEND_WITH, T, I)
#define PICK_STORED(F, I) :: d_step { role[me] == LEADER && (STORED(term[me], F) & 1 << I) -> peer = F; i = I }
#define REPLICATE(Y, I) :: d_step { role[me] == LEADER && IS_NEWS(Y, I) -> send(Y, I) }
#define BY_SERVER(M, a) EACH_SERVER(M, a)
#define BY_ENTRY(M, a) EACH_ENTRY(M, a)

active [SERVERS] proctype server() {
end:
    do
    :: d_step { term[me] < TERMS && role[me] != LEADER -> on_timeout(); skip }
    :: atomic { if EACH_TERM(BY_SERVER, PICK_CANVASS) fi; d_step { on_canvass(); skip } }
    :: d_step { ballots[me] < votes[me] -> on_vote(); skip }
    :: d_step { role[me] == LEADER && last[me] < ENTRIES -> last[me]++; LOG(me, last[me]) = term[me]; lead(); skip }
#if !EAGER
    EACH_SERVER(BY_ENTRY, REPLICATE)
#endif
    :: atomic { if EACH_TERM(BY_ENTRY, PICK_APPEND) fi; d_step { on_append(); skip } }
    :: atomic { if EACH_SERVER(BY_ENTRY, PICK_STORED) fi; d_step { on_stored(); skip } }
#if RESTARTS
    :: d_step { restarts && (role[me] != FOLLOWER || commit[me] || REVOTE && voted[me]) -> on_restart() }
#endif
    od
}
