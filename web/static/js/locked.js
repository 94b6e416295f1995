// The entry point of the page that a visitor without the token gets, at whatever address.

import { signIn } from "./shared/api.js";
import { recall } from "./shared/store.js";
import { mountTokenForm } from "./shared/token_form.js";

const asked = new URL(location);

function enter(token) {
  asked.searchParams.set("token", token);
  // An address that differs in nothing but its fragment would not be loaded again.
  asked.hash = "";
  location.replace(asked);
}

const attempt = mountTokenForm(enter);
const offered = asked.searchParams.get("token");
const kept = recall("localStorage", "token");
if (offered) attempt(offered);
else if (kept)
  signIn(kept).then(
    () => enter(kept),
    () => {},
  ); // a cookie ends with the browser
