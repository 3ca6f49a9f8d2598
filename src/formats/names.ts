/** Gives each name as it is, or with a number such as _2 once it is taken. Numbered names keep clear of the `reserved` ones. */
export function nameGiver(reserved: ReadonlySet<string> = new Set()): (wanted: string) => string {
  const [taken, copies] = [new Set<string>(), new Map<string, number>()];
  return (wanted) => {
    let name = wanted;
    while (taken.has(name) || (name !== wanted && reserved.has(name))) {
      copies.set(wanted, (copies.get(wanted) ?? 1) + 1);
      name = `${wanted}_${copies.get(wanted)}`;
    }
    taken.add(name);
    return name;
  };
}
