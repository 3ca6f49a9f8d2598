/** Makes an entry's call with these arguments and options. */
export async function runCall(name, { run }, args, options) {
  const [page, exported] = name.split(".");
  const work = run ?? (await import(page === "nearfield" ? page : `nearfield/${page}`))[exported];
  return work(...args, options);
}
