#!/usr/bin/env node
// A text input, and a spinner that turns for a second.
import { readFileSync } from "node:fs";
import { Text, render, useInput } from "ink";
import Spinner from "ink-spinner";
import TextInput from "ink-text-input";
import { createElement, useState } from "react";

/** @type {{ spinner: "dots" | "line", waiting: string }} */
const settings = JSON.parse(readFileSync("settings.json", "utf8"));

/** @returns {import("react").ReactElement} */
function Greeting() {
  const [name, setName] = useState("");
  const [stage, setStage] = useState("asking");
  const onSubmit = () => {
    setStage("waiting");
    setTimeout(() => setStage("done"), 1000);
  };
  const input = createElement(TextInput, { value: name, onChange: setName, onSubmit, focus: stage === "asking" });
  const spinner = createElement(Text, null, createElement(Spinner, { type: settings.spinner }), ` ${settings.waiting}`);
  const greeting = createElement(Text, { color: "green" }, `Hello, ${name}`);
  // Without input to wait for, node would exit.
  useInput(() => {});
  return createElement(Text, null, "Your name: ", input, "\n", { waiting: spinner, done: greeting }[stage]);
}

render(createElement(Greeting));
