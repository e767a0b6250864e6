// The policy's own tests.
import { visit } from "./visitor.mjs";

visit("an example's tests pass, with their fixtures", async (visitor) => {
  await visitor.choose("#project", "wallet");
  await visitor.click("Tests");
  await visitor.sees("#tests h2", "5 of 5 passed");
  await visitor.sees("#tests", "No test makes hourly fail");
});

visit("a failed test says why, leads to its step, and runs again after an edit", async (visitor) => {
  await visitor.start('skill "s" action "a" { effect stdout }\ntest "t" { send "a"\nexpect deny }');
  await visitor.click("Tests");
  await visitor.sees("#tests li.failed", "actual: allow");
  await visitor.click("policy.skillguard:3");
  await visitor.page.keyboard.insertText("expect allow");
  await visitor.sees("#tests h2", "1 of 1 passed");
});

visit("no test runs while the policy does not compile", async (visitor) => {
  await visitor.click("Tests");
  await visitor.sees("#tests h2", "passed");
  await visitor.write("#source", "action {");
  await visitor.sees("#tests", "no test can run");
});
