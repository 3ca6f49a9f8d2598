// A URL may carry a password or a signature. Every error and all that a command prints passes through here.

/** A password may hold "/" or "@" unescaped. A path made of a URL has lost one of its two slashes. */
const LOGIN = /\b([a-z][a-z\d+.-]{1,20}:\/\/?)(?:[^\s/:[]*:(?!\d+[/?#])\S*?@(?:[^\s/?]*@)?|[^\s/?]*@)/gi;
/** It ends before a selection in brackets and the punctuation around it. In S3, "?" is a letter of a key. */
const QUERY =
  /\b((?:https?|(?!s3:|file:)[a-z][a-z\d]{1,20}(?=:\/\/)):\/[^?\n]{0,2048})\?[^\s"]+?(?=(?:\[[^\]]*\])?[.,:;)']*(?:[\s"]|$))/gi;

const WHOLE_URL = /^([\w-]+=)?(?!s3:|file:)[a-z][a-z\d+.-]{1,20}:\/\//i;

/** A space or a quote ends a URL in a sentence. In a text that is all URL, it may be part of a secret. */
function escapeSecrets(text: string): string {
  if (!WHOLE_URL.test(text)) return text;
  return text.replace(/(?<=:\/\/)[^/?]*@|\?.*/gs, (secret) => secret.replace(/[\s"]/g, encodeURIComponent));
}

/** Text with the logins and queries of its URLs left out. */
export function withoutSecrets(text: string): string {
  return text.includes(":/") ? text.replace(LOGIN, "$1").replace(QUERY, "$1") : text;
}

/** One path or URL, as it may be stored or shown. */
export function publicLocation(location: string): string {
  return withoutSecrets(escapeSecrets(location));
}

/** As `withoutSecrets`, for text that may quote scraps of the URLs in `given`, as a parser's complaint does. */
export function withoutSecretsOf(given: readonly string[], text: string): string {
  const secrets = given.map(escapeSecrets).flatMap((each) => {
    const logins = Array.from(each.matchAll(LOGIN), ([login, scheme]) => login.slice(scheme.length));
    const queries = Array.from(each.matchAll(QUERY), ([url, name]) => url.slice(name.length));
    return [
      ...logins.map((login) => login.replace(/^[^:]*:/, "")),
      ...queries.map((query) => query.replace(/[?&][^=&]*=/g, " ")),
    ];
  });
  return withoutSecrets(text).replace(/[\w%]{4,}/g, (word) =>
    secrets.some((each) => each.includes(word)) ? "..." : word,
  );
}
