// Checks signatures with npm's standardwebhooks. It reads {secret, requests: [{headers, body}]} and
// prints whether each is good. Its argument is the folder in which that is installed.
"use strict";

const load = require("node:module").createRequire(`${process.argv[2]}/`);
const { Webhook, WebhookVerificationError } = load("standardwebhooks");

const { secret, requests } = JSON.parse(require("node:fs").readFileSync(0, "utf8"));

function isGood({ headers, body }) {
  try {
    new Webhook(secret).verify(body, headers);
    return true;
  } catch (error) {
    if (error instanceof WebhookVerificationError) return false;
    throw error;
  }
}

console.log(JSON.stringify(requests.map(isGood)));
