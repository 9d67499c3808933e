#!/usr/bin/env node
// An input, a list, check boxes and a confirmation.
import { readFileSync } from "node:fs";
import { checkbox, confirm, input, select } from "@inquirer/prompts";

/** @type {{ loop: boolean }} */
const { loop } = JSON.parse(readFileSync("settings.json", "utf8"));

/** @type {(...values: string[]) => { value: string }[]} */
const choices = (...values) => values.map((value) => ({ value }));

const name = await input({ message: "Your name" });
const size = await select({ message: "Size", choices: choices("small", "medium", "large"), loop });
const toppings = await checkbox({ message: "Toppings", choices: choices("olives", "basil", "onions") });
if (await confirm({ message: "Order it?" })) console.log(`A ${size} one for ${name}, with ${toppings.join(" and ")}`);
