// The form that asks for the token, on the page of a refused visitor and in the app.

import { signIn } from "./api.js";
import { byId, say } from "./dom.js";
import { sentence } from "./format.js";

/** The token in what was pasted: itself, or the whole address that the command printed. */
function tokenIn(text) {
  const [, inAddress] = text.match(/[?&](token=[^&#\s]+)/) ?? [];
  return (inAddress ? new URLSearchParams(inAddress).get("token") : text).trim();
}

/** Returns a function that tries a text as if it were typed. `done(token)` follows a right one. */
export function mountTokenForm(done) {
  const field = byId("token");

  async function attempt(text) {
    const token = tokenIn(text);
    try {
      await signIn(token);
    } catch (error) {
      const wrong = "That is not the token. imgsom makes a new one each time it starts.";
      say(byId("token-error"), error.status === 401 ? wrong : sentence(error.message));
      return field.select();
    }
    say(byId("token-error"), "");
    field.value = "";
    done(token);
  }

  field.form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(field.value);
  });
  return attempt;
}
