// A program in the form that `adapter.py` generates, for building the host without a dialogue. It
// uses every kind of port: `T(u) | y <- R(u, y).`
pub fn flow(ports: &mut crate::Ports) -> crate::Dfir<'static> {
    let in_r = ports.inputs.open::<(i64, &'static str)>("R");
    let out_t = ports.output::<(i64,)>("T");
    let to_t = ports.outbox::<&'static str, (i64,)>("T");
    let from_t = ports.network.open::<(i64,)>("T");
    dfir_datalog::datalog!(
        r#"
        .input r `source_stream(in_r)`
        .output t `for_each(|row| out_t(row))`
        .async t `for_each(|sent| to_t(sent))` `source_stream(from_t)`
        t@y(u) :~ r(u, y).
        "#
    )
}
