//! What a log leaves out, or has beside its steps, never earns it a yes.

use dedalus_sm::{Log, Options, Program, Semantics, Verdict};
use serde_json::{Value, json};

use crate::harness::{Scratch, run, run_with_input};
use crate::verify::{ASK, idles, lines, receives, verify};

const JSON: [&str; 2] = ["--format", "json"];

fn with_key(key: &str, value: Value) -> String {
    lines(&[idles("a", 0), json!({"node": "a", "step": 1, "sent": [], key: value})])
}

#[test]
fn an_unknown_key_that_could_hide_facts_is_refused() {
    let values = [
        json!([["answer"]]),
        json!([["anwser"]]),
        json!([]),
        json!(["answer"]),
        json!(["ask(a)"]),
        json!("answer()"),
        json!("[Answer()]"),
        json!(r#"[["answer"]]"#),
        json!([{"to": "b", "fact": ["other"]}]),
        json!([{"dst": "b", "relation": "ask", "args": ["a"]}]),
        json!({"in": [["answer"]]}),
        json!({"done": [1]}),
    ];
    for value in values {
        let log = with_key("recv", value);
        verify(ASK, &log, &[]).exits(2).complains("<stdin>:2:").complains("`--ignore-key recv`");
        assert_eq!(verify(ASK, &log, &["--ignore-key", "recv"]).exits(0).stderr, "");
    }
    let misspelt = verify(ASK, &with_key("recieved", json!([["answer"]])), &[]).exits(2);
    insta::assert_snapshot!(misspelt.stderr);
}

#[test]
fn other_unknown_keys_are_ignored() {
    let values = [
        json!(1_700_000_000.5),
        json!("2024-01-02T03:04:05Z"),
        json!("done"),
        json!(null),
        json!([3, 1]),
        json!([["a", 3], ["b", 1]]),
        json!(["slow", "retry"]),
        json!({"a": 3, "b": 1}),
        json!([{"span": "io", "ms": 3}]),
    ];
    for value in values {
        let verdict = verify(ASK, &with_key("extra", value), &JSON).exits(0);
        let verdict = verdict.complains("<stdin>:2: the unknown key `extra` is ignored").json();
        assert_eq!(verdict["observed"]["ignored"], json!(["extra"]));
    }
}

#[test]
fn a_key_is_checked_wherever_it_stands() {
    let sends = |key: &str, value: Value| {
        let message = json!({"to": "b", "fact": ["ask", "a"], key: value});
        lines(&[json!({"node": "a", "step": 0, "sent": [message]})])
    };
    verify(ASK, &sends("arives", json!(3)), &[]).exits(2).complains("did you mean `arrives`?");
    verify(ASK, &sends("fate", json!("lost")), &[]).exits(2).complains("an arrival");
    verify(ASK, &sends("bytes", json!(3)), &[]).exits(0);
    for heading in [json!({"observed": ["done"]}), json!({"loops": {"a": 0, "b": 0}})] {
        verify(ASK, &lines(&[heading, idles("a", 0)]), &[]).exits(2).complains("<stdin>:1:");
    }
    verify(ASK, &with_key("loop", json!({"a": 0, "b": 0})), &[]).exits(2).complains("loops");

    for (key, value) in
        [("recieved", json!("answer")), ("done", json!(true)), ("cycle", json!([1, 0]))]
    {
        verify(ASK, &with_key(key, value), &[]).exits(2).complains(key);
    }

    let mut crowded = idles("a", 0);
    (0..30).for_each(|number| crowded[format!("key{number}")] = json!(number));
    crowded["recv"] = json!([["answer"]]);
    verify(ASK, &lines(&[crowded]), &[]).exits(2).complains("`recv`");

    let both = json!({"observe": ["done"], "node": "a", "step": 0, "facts": []});
    assert_eq!(verify(ASK, &lines(&[both]), &[]).exits(0).stderr, "");
    let plain = lines(&[idles("a", 0)]);
    verify(ASK, &plain, &["--ignore-key", "received"]).exits(2).complains("cannot be ignored");
}

#[test]
fn steps_after_a_last_line_explain_only_a_partial_log() {
    let answered = [idles("a", 0), receives("a", 1, json!(["answer"]))];
    let invented = lines(&[&answered[..], &[idles("b", 0), idles("b", 1)]].concat());
    for semantics in ["causal", "sz"] {
        let judge =
            |flags: &[&str]| verify(ASK, &invented, &[&["--semantics", semantics], flags].concat());
        judge(&[]).exits(3).says("`--partial`").says("`--complete`");
        assert_eq!(judge(&JSON).json()["kind"], "further-steps");
        judge(&["--partial"]).exits(0).says("of b");
        judge(&["--complete"]).exits(1);
        judge(&["--complete", "--partial"]).exits(2);
    }
    let gap = [&answered[..], &[idles("b", 0), idles("b", 2)]].concat();
    verify(ASK, &lines(&gap), &[]).exits(0);
    verify(ASK, &lines(&answered), &[]).exits(0);
}

#[test]
fn an_arrival_after_a_last_line_is_such_a_step() {
    let message = json!({"to": "b", "fact": ["ask", "a"], "arrives": 4});
    let log = lines(&[json!({"node": "a", "step": 0, "sent": [message]}), idles("b", 0)]);
    verify(ASK, &log, &[]).exits(3).says("4 more steps of b");
    verify(ASK, &log, &["--partial"]).exits(0);
}

/// Either `a` goes on after its last line, or the silent `c` takes many steps.
#[test]
fn a_silent_node_may_explain_what_further_steps_explain_sooner() {
    let program = "m() | y <- Go(), Node(y). #node a { Go()@1. } #node b. #node c { Go()@8. }";
    let log = lines(&[idles("a", 0), receives("b", 0, json!(["m"]))]);
    verify(program, &log, &[]).exits(0).says("9 more steps of c");
    verify(program, &log, &["--horizon", "8"]).exits(3).says("1 more step of a");
}

#[test]
fn a_loop_is_accepted_only_if_it_repeats() {
    let lasso = run_with_input(&["models", "-", "--format", "json"], ASK).json();
    let judge = |trace: &Value, flags: &[&str]| verify(ASK, &trace.to_string(), flags);
    let without = |trace: &Value, key: &str| {
        let mut trace = trace.clone();
        for step in trace["steps"].as_array_mut().unwrap() {
            for message in step["sent"].as_array_mut().unwrap() {
                message.as_object_mut().unwrap().remove(key);
            }
            step.as_object_mut().unwrap().remove(key);
        }
        trace
    };
    for trace in [lasso.clone(), without(&lasso, "arrives"), without(&lasso, "received")] {
        assert_eq!(judge(&trace, &JSON).exits(0).json()["witness"]["loop"], lasso["loop"]);
    }

    let message = json!({"to": "b", "fact": ["ask", "a"], "arrives": "in-flight"});
    let steps =
        [("a", 0, json!([message])), ("a", 1, json!([])), ("b", 0, json!([])), ("b", 1, json!([]))];
    let steps = steps.map(
        |(node, step, sent)| json!({"node": node, "step": step, "received": [], "sent": sent}),
    );
    let unfair = json!({"loop": {"a": 1, "b": 1}, "steps": steps});
    for flags in [&[][..], &["--complete"], &["--partial"], &["--semantics", "sz"]] {
        assert_eq!(judge(&unfair, &[flags, &JSON].concat()).exits(1).json()["kind"], "broken-loop");
    }
    let vague = judge(&without(&unfair, "arrives"), &JSON).exits(3).json();
    assert_eq!(vague["kind"], "unconfirmed-loop");

    let mut edited = without(&lasso, "arrives");
    for (node, start) in [("a", 0), ("b", 99)] {
        edited["loop"] = lasso["loop"].clone();
        edited["loop"][node] = json!(start);
        judge(&edited, &[]).exits(1).says("cannot repeat");
    }
    edited["loop"] = json!({"a": lasso["loop"]["a"]});
    judge(&edited, &[]).exits(2).complains("`loop` lacks node b");
}

#[test]
fn the_legal_part_of_a_rejected_log_is_a_trace() {
    let scratch = Scratch::new();
    let (program, out) = (scratch.write("ask.ded", ASK), scratch.path("out"));
    let answers = [1, 2].map(|step| receives("a", step, json!(["answer"])));
    let whole = [&[idles("a", 0), receives("b", 0, json!(["ask", "a"]))], &answers[..]].concat();
    for (log, flag) in [(&whole[..], "--complete"), (&answers[..], "--partial")] {
        let verdict = verify(&program, &lines(log), &[flag, "--out", &out, "--format", "json"]);
        let prefix = verdict.exits(1).complains("Saved 1 file").json()["prefix"].take();
        assert_eq!(scratch.read("out/prefix.json").parse::<Value>().unwrap(), prefix);
        let of_a = prefix["steps"].as_array().unwrap().iter().filter(|step| step["node"] == "a");
        assert_eq!(of_a.count(), 2);
        let saved = scratch.path("out/prefix.json");
        run(&["verify", &program, "--trace", &saved, "--complete"]).exits(0);
        run(&["explain", &program, "--trace", &saved, "--fact", "done"]).exits(0);
    }
}

#[test]
fn standard_input_stands_for_only_one_file() {
    insta::assert_snapshot!(run_with_input(&["verify", "-", "--trace", "-"], ASK).exits(2).stderr);
}

#[test]
fn a_bad_observe_is_refused() {
    let heading = |observe| lines(&[json!({"observe": observe}), idles("a", 0)]);
    let refusals = [
        verify(ASK, &heading(json!(["dome"])), &[]),
        verify(ASK, &heading(json!("done")), &[]),
        verify(ASK, &heading(json!(["done"])), &["--observe", "dome"]),
        verify(ASK, &heading(json!(["done"])), &["--observe", "Peer"]),
    ];
    insta::assert_snapshot!(refusals.map(|outcome| outcome.exits(2).stderr).join("\n"));
}

#[test]
fn observe_needs_facts_to_observe() {
    let log = lines(&[idles("a", 0)]);
    verify(ASK, &log, &["--observe", "done"]).exits(2).complains("leave out `--observe`");
}

#[test]
fn the_faults_of_an_accepted_lasso_are_named() {
    let steps = [idles("a", 0), idles("a", 1)];
    let crash = json!({"loop": {"a": 1, "b": null}, "steps": [steps[0], steps[1], idles("b", 0)]});
    let verdict = verify(ASK, &crash.to_string(), &JSON).exits(0).json();
    assert!(verdict["reason"].as_str().unwrap().contains("1 crashed node"), "{verdict}");
}

#[test]
fn the_library_has_the_same_defaults() {
    let program = Program::parse(ASK).unwrap();
    let judge = |log: &Log| {
        dedalus_sm::verify(log, Semantics::Causal, &Options::default()).unwrap().accepted()
    };
    let hidden = with_key("recv", json!([["answer"]]));
    assert!(Log::parse(&program, &hidden).unwrap_err().to_string().contains("`recv`"));
    assert_eq!(judge(&Log::parse_ignoring(&program, &hidden, &["recv"]).unwrap()), Verdict::Yes);

    let invented = lines(&[receives("a", 1, json!(["answer"])), idles("b", 0)]);
    let log = Log::parse(&program, &invented).unwrap();
    assert_eq!(judge(&log), Verdict::Unknown);
    assert_eq!(judge(&log.clone().partial(true)), Verdict::Yes);
    assert_eq!(judge(&log.complete(true)), Verdict::No);
}

#[test]
fn a_trace_is_read_step_by_step() {
    let trace = |last: Value| {
        let steps = [idles("a", 0), last].map(|step| step.to_string()).join(" ,\n");
        format!("{{\"note\": \"steps: [\", \"\\u0073teps\" :\n[{steps}], \"loop\": null}}")
    };
    assert_eq!(verify(ASK, &trace(idles("a", 1)), &JSON).exits(0).json()["observed"]["steps"], 2);
    verify(ASK, &trace(receives("a", 1, json!(["ask", "a"]))), &[]).exits(1).says("line 3");
    verify(ASK, &trace(idles("c", 1)), &[]).exits(2).complains("<stdin>:3:1");
    verify(ASK, &trace(json!(7)), &[]).exits(2).complains("<stdin>:3:1");
    verify(ASK, r#"{"steps": []}"#, &[]).exits(2).complains("observes nothing");
}

#[test]
fn a_limit_stops_the_reading_of_a_long_log() {
    let mut steps: Vec<_> = (0..5000).map(|step| idles("a", step)).collect();
    steps.push(idles("nobody", 0));
    for log in [lines(&steps), json!({"steps": steps}).to_string()] {
        verify(ASK, &log, &[]).exits(2).complains("`nobody`");
        verify(ASK, &log, &["--timeout", "0"]).exits(3).complains("`--timeout`");
    }
}
