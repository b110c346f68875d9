// Calls to the admin API. The token is asked for when one is refused, and kept for this tab only.

const dialog = document.querySelector("dialog");
let signingIn = null;

export async function api(method, path, body) {
  const token = sessionStorage.getItem("token");
  const reply = await fetch(`admin/${path}`, {
    method,
    headers: { "content-type": "application/json", authorization: `Bearer ${token ?? ""}` },
    body: body && JSON.stringify(body),
  }).catch(() => {
    throw new Error("The server cannot be reached. Check that it is running, then try again.");
  });
  if (reply.status === 401) {
    if (token === sessionStorage.getItem("token")) await (signingIn ??= signIn(token !== null));
    return api(method, path, body);
  }
  const content = await reply.json().catch(() => null);
  if (!reply.ok) throw new Error(content?.error ?? `The server answered ${reply.status}.`);
  return content;
}

async function signIn(wasRefused) {
  const input = dialog.querySelector("input");
  input.value = "";
  dialog.querySelector(".error").hidden = !wasRefused;
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  signingIn = null;
  if (!input.value) throw new Error("The console needs an admin token. Reload to sign in.");
  sessionStorage.setItem("token", input.value.replace(/[^\x21-\x7e]/g, ""));
}
