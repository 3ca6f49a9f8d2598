// Writes fixtures/root/classes.root and late-ntuple.root from simulated events, and what ROOT reads back from the
// packed floats as expected-packed.json. Run in this folder: root -l -b -q make_root_classes.C+
#include <Math/Vector4D.h>
#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <TArrayF.h>
#include <TClonesArray.h>
#include <TFile.h>
#include <TLorentzVector.h>
#include <TRef.h>
#include <TTree.h>
#include <TTreeFormula.h>
#include <fstream>
#include <set>

struct Packed {
  Double32_t plain = 0;
  Double32_t angle = 0;    //[-pi,pi,12]
  Double32_t bits = 0;     //[0,0,9]
  Double32_t wide = 0;     //[-50, 50]
  Float16_t half = 0;
  Float16_t pair[2] = {};  //[-8,8,10]
  int size = 0;
  Float16_t* some = nullptr;  //[size][0,0,7]
  std::vector<Double32_t> doubles;
  std::vector<Float16_t> halves;
};

struct Cell {
  Double32_t e = 0;  //[-4,4,14]
  Float16_t t = 0;
};

struct Base {
  short id = 0;
};

struct Jet : Base {
  std::string tag = "b";
  std::vector<int> parts{1, 2};
  TLorentzVector p4;
  float score = 0;
};

struct Mark : TObject {
  float a = 0;
  int b = 0;
  ClassDefOverride(Mark, 2);
};

struct Mixed : TNamed {
  TString label = "label";
  TRef link;
  TObject* nothing = nullptr;
  TArrayF array;
  int size = 0;
  short* adc = nullptr;  //[size]
  std::vector<int> weights;
  std::vector<Jet> jets;
  TClonesArray marks{"Mark"};
  TVector3 ends[2];
  bool flag = false;
  Long64_t last = 0;
  ClassDefOverride(Mixed, 3);
};

struct Particle : TLorentzVector {
  int charge = 0;
  ClassDefOverride(Particle, 1);
};

struct Holder {
  TLorentzVector p4;
  std::vector<TLorentzVector> all;
  std::vector<Jet> jets;
};

#ifdef __ROOTCLING__
#pragma link C++ class Packed+;
#pragma link C++ class Cell+;
#pragma link C++ class Base+;
#pragma link C++ class Jet+;
#pragma link C++ class Mark+;
#pragma link C++ class Mixed+;
#pragma link C++ class Holder+;
#pragma link C++ class Particle+;
#pragma link C++ class std::vector<Particle>+;
#pragma link C++ class std::vector<Cell>+;
#pragma link C++ class std::vector<Base>+;
#pragma link C++ class std::vector<Jet>+;
#pragma link C++ class std::vector<Double32_t>+;
#pragma link C++ class std::vector<Float16_t>+;
#pragma link C++ class std::vector<TLorentzVector>+;
#pragma link C++ class std::vector<ROOT::Math::PtEtaPhiMVector>+;
#endif

const int ROWS = 40, BASKET = 600;

// Row r has r % 3 items, and item k of it the value r + k / 4.
void fillObjects(TTree& tree) {
  TLorentzVector p4, *old = &p4;
  std::vector<TLorentzVector> p4s;
  std::vector<ROOT::Math::PtEtaPhiMVector> maths;
  std::vector<Jet> jets;
  std::vector<short> shorts;
  std::set<int> ids;
  TClonesArray clones("TLorentzVector"), points("TVector3");
  Mixed mixed;
  Holder holder;
  Particle particle;
  std::vector<Particle> particles;
  short adc[2];
  mixed.adc = adc;
  tree.Branch("p4", &p4, BASKET);
  tree.BranchOld("old", "TLorentzVector", &old, BASKET, 0);
  tree.Branch("p4s", &p4s, BASKET);
  tree.Branch("maths", &maths, BASKET, 0);
  tree.Branch("jets", &jets, BASKET, 0);
  tree.Branch("shorts", &shorts, BASKET);
  tree.Branch("ids", &ids, BASKET);
  tree.Branch("clones", &clones, BASKET, 0);
  tree.Branch("points", &points, BASKET);
  tree.Branch("mixed", &mixed, BASKET, 0);
  tree.Branch("marks", &mixed.marks, BASKET, 0);
  tree.Branch("holder.", &holder, BASKET);
  tree.Branch("particle.", &particle, BASKET);
  tree.Branch("particles", &particles, BASKET);
  for (int r = 0; r < ROWS; r++) {
    p4.SetXYZT(r, 1, 2, 100 + r);
    // An object that is referred to has two more bytes.
    if (r == 5) TRef reference(&p4);
    p4s.clear(), maths.clear(), jets.clear(), shorts.clear(), ids.clear(), clones.Clear(), points.Clear();
    mixed.marks.Clear(), mixed.weights.clear(), mixed.array.Set(mixed.size = r % 3);
    for (int k = 0; k < r % 3; k++) {
      double value = r + k / 4.0;
      p4s.emplace_back(value, 1, 2, 100 + value), maths.emplace_back(value, 1, 2, 3);
      jets.emplace_back(), jets[k].id = r + k, jets[k].p4 = p4s[k], jets[k].score = value;
      shorts.push_back(r + k), ids.insert(r + k);
      new (clones[k]) TLorentzVector(p4s[k]), new (points[k]) TVector3(value, 1, 2);
      auto mark = static_cast<Mark*>(mixed.marks.ConstructedAt(k));
      mark->a = value, mark->b = r + k;
      mixed.weights.push_back(r + k), mixed.array[k] = value, adc[k] = r + k;
    }
    mixed.SetName(std::string(8 * r, 'x').c_str());
    mixed.jets = jets, mixed.ends[0].SetX(r), mixed.ends[1].SetX(-r - 1), mixed.flag = r % 2, mixed.last = r;
    holder = {p4, p4s, jets};
    particle.SetXYZT(r, 1, 2, 100 + r), particle.charge = -r, particles.resize(r % 3);
    for (int k = 0; k < r % 3; k++) particles[k].SetVect(p4s[k].Vect()), particles[k].charge = r + k;
    tree.Fill();
  }
  mixed.adc = nullptr;
  tree.ResetBranchAddresses();
}

void fillPacked(TTree& tree) {
  Packed split, whole;
  std::vector<Cell> cells, wholeCells;
  Float16_t some[2], fixed[3];
  struct { Double32_t a; Float16_t b; int c; } record;
  int n;
  split.some = whole.some = some;
  tree.Branch("split.", &split, BASKET);
  tree.Branch("whole", &whole, BASKET, 0);
  tree.Branch("cells", &cells, BASKET);
  tree.Branch("wholeCells", &wholeCells, BASKET, 0);
  tree.Branch("fixed", fixed, "fixed[3]/f[0,0,8]", BASKET);
  tree.Branch("n", &n, "n/I", BASKET);
  tree.Branch("counted", some, "counted[n]/f", BASKET);
  tree.Branch("record", &record, "a/d:b/f:c/I", BASKET);
  for (int r = 0; r < ROWS; r++) {
    double x = 3 * std::sin(r);
    split.plain = split.angle = split.bits = split.wide = split.half = split.pair[0] = x, split.pair[1] = -x;
    split.size = n = r % 3, some[0] = x, some[1] = x / 7;
    split.doubles.assign(some, some + n), split.halves.assign(some, some + n);
    whole = split;
    cells.assign(n, {x, float(-x)}), wholeCells = cells;
    fixed[0] = x, fixed[1] = 0, fixed[2] = -1e9 * x;
    record = {x, float(x), r};
    tree.Fill();
  }
  tree.ResetBranchAddresses();
}

void writeTrees() {
  TFile file("fixtures/root/classes.root", "RECREATE");
  TTree objects("Events", ""), packed("packed", ""), held("held", "");
  held.SetDirectory(nullptr);
  fillObjects(objects), fillPacked(packed), fillObjects(held);
  objects.GetUserInfo()->Add(new TLorentzVector);
  objects.BuildIndex("p4.fE");
  objects.Write(), packed.Write(), file.WriteTObject(&held);
}

void readPacked() {
  TFile file("fixtures/root/classes.root");
  auto tree = file.Get<TTree>("packed");
  std::ofstream json("fixtures/root/expected-packed.json");
  json.precision(17);
  const char* before = "{";
  for (auto name : {"split.plain", "split.angle", "split.bits", "split.wide", "split.half", "split.pair", "split.some",
                    "split.doubles", "split.halves", "cells.e", "cells.t", "fixed", "counted", "record.a", "record.b"}) {
    TTreeFormula formula("", name, tree);
    json << before << '"' << name << "\":[";
    for (int r = 0; r < ROWS; r++) {
      tree->LoadTree(r), json << (r ? ",[" : "[");
      for (int k = 0, count = formula.GetNdata(); k < count; k++) json << (k ? "," : "") << formula.EvalInstance(k);
      json << "]";
    }
    before = "],";
  }
  json << "]}\n";
}

// Clusters of 10 rows in pages of a few. Fields join at row 10, where a cluster ends, and at row 25, inside one.
void writeLate() {
  auto model = ROOT::RNTupleModel::Create();
  auto row = model->MakeField<int>("row");
  ROOT::RNTupleWriteOptions options;
  options.SetInitialUnzippedPageSize(16), options.SetMaxUnzippedPageSize(16);
  auto writer = ROOT::RNTupleWriter::Recreate(std::move(model), "Events", "fixtures/root/late-ntuple.root", options);
  auto updater = writer->CreateModelUpdater();
  std::shared_ptr<std::int64_t> large;
  std::shared_ptr<bool> flag;
  std::shared_ptr<std::array<float, 2>> pair;
  std::shared_ptr<std::optional<double>> maybe;
  std::shared_ptr<std::vector<Base>> items;
  std::shared_ptr<Base> record;
  for (int r = 0; r < ROWS; r++) {
    if (r == 10 || r == 25) {
      updater->BeginUpdate();
      if (r == 10) large = updater->MakeField<std::int64_t>("large");
      else {
        flag = updater->MakeField<bool>("flag"), pair = updater->MakeField<std::array<float, 2>>("pair");
        maybe = updater->MakeField<std::optional<double>>("maybe");
        items = updater->MakeField<std::vector<Base>>("items"), record = updater->MakeField<Base>("record");
      }
      updater->CommitUpdate();
    }
    *row = r;
    if (large) *large = -r;
    if (flag) {
      *flag = r % 2, *pair = {float(r), 1}, *maybe = r % 2 ? std::optional<double>(r) : std::nullopt;
      items->assign(r % 3, {short(r)}), record->id = r;
    }
    writer->Fill();
    if (r % 10 == 9) writer->CommitCluster(r == 19);
  }
}

void make_root_classes() { writeTrees(), readPacked(), writeLate(); }
