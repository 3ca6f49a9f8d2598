// Writes fixtures/tables/root-*.root from simulated events, with what only ROOT itself writes.
// Run in this folder: root -l -b -q make_root_fixtures.C+  (make-table-fixtures.py then reads them with uproot.)
#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <ROOT/RVec.hxx>
#include <TClonesArray.h>
#include <TFile.h>
#include <TNtuple.h>
#include <TRandom3.h>
#include <TTree.h>

struct Track {
  float pt;
  int hits;
};

struct Vertex : TObject {
  double z = 0;
  ClassDefOverride(Vertex, 1);
};

struct Event {
  int run = 0;
  float beam[2] = {};
  int size = 0;
  short* adc = nullptr; //[size]
  std::vector<float> weights;
  std::vector<Track> tracks;
};

#ifdef __ROOTCLING__
#pragma link C++ class Track+;
#pragma link C++ class Vertex+;
#pragma link C++ class Event+;
#pragma link C++ class std::vector<Track>+;
#pragma link C++ class std::vector<std::vector<float>>+;
#endif

const int ROWS = 150;
TRandom3 generator(5);

template <class List> void refill(List& list) {
  list.resize(generator.Poisson(2));
  for (size_t n = 0; n < list.size(); n++) list[n] = typename List::value_type(int(generator.Integer(5)) - 1);
}

void refill(std::vector<Track>& tracks) {
  tracks.resize(generator.Poisson(2));
  for (auto& track : tracks) track = {float(generator.Integer(99)) / 4, int(generator.Integer(9))};
}

void writeTree() {
  TFile file("fixtures/tables/root-tree.root", "RECREATE");
  TTree tree("Events", "");
  // The baskets of different branches then end at different entries, and the last of each stays within the tree.
  const int BASKET = 700;
  std::vector<float> floats;
  std::vector<double> doubles;
  std::vector<bool> flags;
  std::vector<short> shorts;
  std::vector<Long64_t> longs;
  ROOT::RVec<float> rvec;
  std::vector<std::vector<float>> nested{{1}};
  std::string text = "text";
  struct { double x; int pair[2]; short id; } record;
  float matrix[2][2] = {}, counted[32];
  Float16_t half = 1;
  int count;
  short adc[3] = {-1, 2, 300};
  Event event;
  event.adc = adc;
  TClonesArray vertices("Vertex");
  tree.Branch("floats", &floats, BASKET);
  tree.Branch("doubles", &doubles, BASKET);
  tree.Branch("flags", &flags, BASKET);
  tree.Branch("shorts", &shorts, BASKET);
  tree.Branch("longs", &longs, BASKET);
  tree.Branch("rvec", &rvec, BASKET);
  tree.Branch("record", &record, "x/D:pair[2]/I:id/S", BASKET);
  tree.Branch("count", &count, "count/I", BASKET);
  tree.Branch("counted", counted, "counted[count]/F", BASKET);
  tree.Branch("event.", &event, BASKET);
  tree.Branch("Vertex", &vertices, BASKET);
  tree.Branch("unreadNested", &nested);
  tree.Branch("unreadText", &text);
  tree.Branch("unreadMatrix", matrix, "unreadMatrix[2][2]/F");
  tree.Branch("unreadHalf", &half, "unreadHalf/f");
  for (int row = 0; row < ROWS; row++) {
    refill(floats), refill(doubles), refill(flags), refill(shorts), refill(longs), refill(rvec);
    refill(event.weights), refill(event.tracks);
    record = {row / 8.0, {row, -row}, short(row % 7)};
    count = floats.size();
    std::copy(floats.begin(), floats.end(), counted);
    event.run = row, event.beam[1] = row / 2.0, event.size = row % 4;
    vertices.Clear();
    for (int n = 0; n < row % 3; n++) static_cast<Vertex*>(vertices.ConstructedAt(n))->z = row + n / 2.0;
    tree.Fill();
  }
  file.WriteTObject(&tree);
}

void writeSeveral() {
  TFile file("fixtures/tables/root-several.root", "RECREATE");
  TNtuple first("first", "", "x");
  first.Fill(1), first.Write(), first.Fill(2), first.Write();
  file.mkdir("folder")->cd();
  TNtuple second("second", "", "y");
  second.Fill(3), second.Write();
}

// As the long table of make-table-fixtures.py, in baskets that end at different rows.
void writeLong() {
  TFile file("fixtures/tables/root-long.root", "RECREATE", "", 209);
  TTree tree("long", "");
  double r;
  int n, next = 0;
  float a[3];
  std::vector<float> b;
  tree.Branch("r", &r, "r/D", 700000);
  tree.Branch("n", &n, "n/I", 400000);
  tree.Branch("a", a, "a[n]/F", 500000);
  tree.Branch("b", &b, 900000);
  for (int row = 0; row < 150000; row++) {
    r = row % 100, n = r < 4 ? r : 0;
    b.resize(n);
    for (int k = 0; k < n; k++) a[k] = next++ % 100, b[k] = 2 * a[k];
    tree.Fill();
  }
  tree.Write();
}

void writeNTuple() {
  auto model = ROOT::RNTupleModel::Create();
  auto small = model->MakeField<std::int16_t>("small");
  auto whole = model->MakeField<std::int32_t>("whole");
  auto large = model->MakeField<std::int64_t>("large");
  auto flags = model->MakeField<std::vector<bool>>("flags");
  auto doubles = model->MakeField<ROOT::RVec<double>>("doubles");
  auto tracks = model->MakeField<std::vector<Track>>("Track");
  auto pair = model->MakeField<std::array<float, 2>>("pair");
  auto maybe = model->MakeField<std::optional<float>>("maybe");
  model->MakeField<std::string>("unreadText");
  model->MakeField<std::vector<std::vector<float>>>("unreadNested");
  std::vector<std::string> narrow{"half", "truncated", "quantised"};
  for (auto& name : narrow) {
    auto field = std::make_unique<ROOT::RField<float>>(name);
    name == "half" ? field->SetHalfPrecision() : name == "truncated" ? field->SetTruncated(19) : field->SetQuantized(-10, 40, 11);
    model->AddField(std::move(field));
  }
  ROOT::RNTupleWriteOptions options;
  options.SetInitialUnzippedPageSize(256);
  options.SetMaxUnzippedPageSize(256);
  auto writer = ROOT::RNTupleWriter::Recreate(std::move(model), "Events", "fixtures/tables/root-ntuple.root", options);
  for (int row = 0; row < ROWS; row++) {
    *small = 200 * (row - 75), *whole = 28000000 * (row - 75), *large = 120000000000000001 * (row - 75);
    refill(*flags), refill(*doubles), refill(*tracks);
    *pair = {float(row), -0.5};
    *maybe = row % 3 ? std::optional<float>(row) : std::nullopt;
    for (auto& name : narrow) *writer->GetModel().GetDefaultEntry().GetPtr<float>(name) = row / 7.0 - 5;
    writer->Fill();
    if (row % 60 == 59) writer->CommitCluster(row > 100);
  }
}

void make_root_fixtures() { writeTree(), writeSeveral(), writeLong(), writeNTuple(); }
