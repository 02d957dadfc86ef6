// The grammar of the VS Code extension, in the engine that VS Code colours text with.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";

await oniguruma.loadWASM(readFileSync("node_modules/vscode-oniguruma/release/onig.wasm"));
const registry = new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: async () => JSON.parse(readFileSync("editors/vscode/dedalus.tmLanguage.json")),
});
const grammar = await registry.loadGrammar("source.dedalus");

/** Each piece of the text that is not blank, with its innermost scope. */
function pieces(text) {
  let state = textmate.INITIAL;
  return text.split("\n").flatMap((line) => {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
    state = ruleStack;
    const scoped = tokens.map(({ startIndex, endIndex, scopes }) => [
      line.slice(startIndex, endIndex).trim(),
      scopes.at(-1).replace(".dedalus", ""),
    ]);
    return scoped.filter(([piece]) => piece);
  });
}

test("each kind of word has its scope", () => {
  const text = `vöte(count<x'>)@next <- not Id(note), $n > 1, x in s, R("//"). % end\n/* a\nb */ #outptu`;
  const scopes = new Map(pieces(text));
  const expected = {
    vöte: "entity.name.function",
    count: "support.function.aggregate",
    "x'": "variable.other",
    "@next": "keyword.control.time",
    "<-": "keyword.operator.arrow",
    not: "keyword.control",
    Id: "support.function",
    note: "variable.other",
    $n: "variable.other.constant",
    1: "constant.numeric",
    in: "keyword.operator.word",
    "//": "string.quoted.double",
    "% end": "comment.line",
    b: "comment.block",
    "#outptu": "invalid.illegal",
  };
  for (const [piece, scope] of Object.entries(expected)) assert.equal(scopes.get(piece), scope, piece);
});

test("it knows the lexer's directives", () => {
  const lexer = readFileSync("src/syntax/token.rs", "utf8");
  const directives = lexer.match(/DIRECTIVES: &str = "([^"]*)"/)[1].match(/#\w+/g);
  assert.ok(directives.includes("#persist"));
  const expected = directives.map((word) => [word, "keyword.control.directive"]);
  assert.deepEqual(pieces(directives.join(" ")), expected);
});

test("in the examples, only punctuation has no scope", () => {
  const names = readdirSync("examples", { recursive: true }).filter((it) => it.endsWith(".ded"));
  assert.ok(names.length > 0);
  for (const name of names) {
    for (const [piece, scope] of pieces(readFileSync(`examples/${name}`, "utf8"))) {
      assert.notEqual(scope, "invalid.illegal", `${name}: ${piece}`);
      if (scope === "source") assert.match(piece, /^[\s(){}[\],.;:]+$/, name);
    }
  }
});
