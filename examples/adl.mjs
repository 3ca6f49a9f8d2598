// The eight queries of the IRIS-HEP benchmark for analysis description languages.
//   node examples/adl.mjs [FILE...]
import { fileURLToPath } from "node:url";
import { analysis } from "nearfield/analysis";

const from = (low, high) => ({ bins: 100, range: [low, high] });

/** Each adds its steps to a chain. */
export const queries = {
  // The missing transverse energy of all events.
  q1: (events) => events.histogram("q1", "MET.pt", from(0, 200)),

  // The pt of all jets.
  q2: (events) => events.histogram("q2", "Jet.pt", from(15, 60)),

  // The pt of central jets.
  q3: (events) => events.histogram("q3", "Jet.pt[abs(Jet.eta) < 1]", from(15, 60)),

  // The missing energy of events with at least two jets above 40 GeV.
  q4: (events) => events.filter("count(Jet.pt > 40) >= 2").histogram("q4", "MET.pt", from(0, 200)),

  // The missing energy of events with two muons of opposite charge whose mass is from 60 to 120 GeV.
  q5: (events) =>
    events
      .define("dimuons", "pairs(Muon).filter((a, b) => a.charge != b.charge)")
      .filter("any(dimuons.mass > 60 && dimuons.mass < 120)")
      .histogram("q5", "MET.pt", from(0, 200)),

  // Of the three jets whose mass is nearest the top quark's: their summed pt, and their greatest b-tag.
  q6: (events) =>
    events
      .filter("Jet.length >= 3")
      .define("trijet", "triples(Jet).minBy(t => abs(t.mass - 172.5))")
      .histogram("q6_pt", "trijet.pt", from(15, 40))
      .histogram("q6_btag", "max(trijet.btag)", from(0, 1)),

  // The summed pt of the jets above 30 GeV that are not within 0.4 of a lepton above 10 GeV.
  q7: (events) =>
    events
      .define("Lepton", "concat(Muon, Electron)")
      .define("good", "Jet.filter(j => j.pt > 30 && !any(Lepton.pt > 10 && deltaR(j, Lepton) < 0.4))")
      .filter("good.length > 0")
      .histogram("q7", "sum(good.pt)", from(15, 200)),

  // Beside the best Z candidate, the transverse mass of the missing energy and the hardest other lepton.
  q8: (events) =>
    events
      .define("Muon.flavour", "13")
      .define("Electron.flavour", "11")
      .define("Lepton", "concat(Muon, Electron)")
      .filter("Lepton.length >= 3")
      .define("candidates", "pairs(Lepton).filter((a, b) => a.flavour == b.flavour && a.charge != b.charge)")
      .define("Z", "candidates.minBy(z => abs(z.mass - 91.2))")
      .filter("hasValue(Z)")
      .define("third", "Lepton.without(Z).maxBy(l => l.pt)")
      .histogram("q8", "sqrt(2 * third.pt * MET.pt * (1 - cos(third.phi - MET.phi)))", from(0, 200)),
};

/** All eight as branches of one chain, so that the events are read once. */
export function withAllQueries(start) {
  return Object.entries(queries).reduce((chain, [name, query]) => chain.branch(name, query), start);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const sample = fileURLToPath(new URL("../samples/events.parquet", import.meta.url));
  const { events, histograms } = await withAllQueries(analysis()).run(
    process.argv[2] ? process.argv.slice(2) : sample,
  );
  console.log(`${events} events`);
  for (const [name, histogram] of Object.entries(histograms))
    console.log(`${name.padEnd(8)} ${histogram.sum({ flow: true })} entries`);
}
