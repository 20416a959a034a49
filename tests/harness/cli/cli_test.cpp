// The contract of the command line: exit statuses, JSON keys and messages.
#include "tests/support/cli.hpp"
#include "harness/cases/goldens.hpp"
#include "harness/device/device.hpp"
#include "harness/storage/hdf5.hpp"

namespace truestep::testing {
namespace {

void expect_refusal(const Reply& reply, const std::string& cause) {
  CHECK_MESSAGE(reply.status == 2, reply.text);
  CHECK_SAYS(reply, cause);
}

fs::path golden_of(const std::string& name) { return Library({}).select({name}).front().golden; }

// The inputs of one stage with no attributes, as a user would write them.
Hdf5Content bare_inputs(const std::string& name, const std::string& stage) {
  Hdf5Content content;
  const Golden golden = load_golden(golden_of(name));
  for (const auto& [key, array] : golden.stages.at(stage).in) {
    content.arrays[fmt::format("/{}/in/{}", stage, key)] = array.clone();
  }
  return content;
}

}  // namespace

TEST_SUITE_BEGIN("unit/cli");

TEST_CASE("list gives each topic as objects with names") {
  for (const std::string topic : {"variants", "stages", "cases", "faults", "devices"}) {
    const Reply reply = cli("list " + topic);
    REQUIRE_STATUS(reply, 0);
    CHECK(reply.json.at("schema") == 1);
    CHECK(reply.json.at("device").at("kind") == "none");
    REQUIRE(reply.json.at(topic).size() >= 2);
    for (const Json& entry : reply.json.at(topic)) CHECK_SAYS(reply, entry.at("name").get<std::string>());
  }
}

TEST_CASE("verify writes the keys of the contract, with every claim among the checks") {
  const Reply reply = cli("verify conditioned_n16 --variant cholesky/crout-shared --device emu64");
  REQUIRE_STATUS(reply, 0);
  CHECK(reply.json.at("device").at("kind") == "emulator");
  CHECK(reply.json.at("device").at("name") == "emu64");
  for (const Json& result : reply.json.at("results")) {
    for (const char* key : {"case", "stage", "variant", "check", "verdict", "hash", "reason", "profile", "precision"}) {
      CHECK_MESSAGE(result.contains(key), std::string(key));
    }
    if (result.at("check") == "bound-x")
      CHECK((result.at("ratio") > 0 && result.at("ratio") < 1 && result.contains("sample")));
  }
  CHECK(reply.checks("pass") == std::set<std::string>{"baseline-bits", "baseline-error", "batch", "bound-L", "bound-x",
                                                      "breakdown", "exact", "guards", "repeat"});
  // The baseline's bits stand in for the other device, unless there is none for these tunables.
  CHECK(cli("verify conditioned_n16 --variant cholesky/tile16:in-place=1 --device emu64")
            .checks("pass")
            .contains("devices"));
  CHECK(reply.checks("beyond-float32") == std::set<std::string>{"breakdown"});
  CHECK_SAYS(reply, "% beyond-float32");
  CHECK_SAYS(reply, "emulated on the CPU");
}

TEST_CASE("JUnit output counts failures, and keeps a file's name as text") {
  const TemporaryFolder folder;
  fs::copy_file(golden_of("borders_n17"), folder.path() / "a<b>&\"c.h5");
  const fs::path junit = folder.path() / "junit.xml";
  const Reply reply = cli(fmt::format(
      "verify borders_n16 {} --variant cholesky/tile16-fused --precision 32 --fault P5 --device emu32 --junit {}",
      word(folder.path() / "a<b>&\"c.h5"), word(junit)));
  REQUIRE_STATUS(reply, 1);
  const Reply xml{.text = read_text(junit)};
  CHECK_SAYS(xml, R"(tests="2" failures="1")");
  CHECK_SAYS(xml, R"(name="borders_n16" />)");
  CHECK_SAYS(xml, R"(name="a&lt;b>&amp;&quot;c">)");
  CHECK_SAYS(xml, R"(<failure message="bound-x: )");
}

TEST_CASE("bad usage exits 2 and names the cause") {
  expect_refusal(shell("truestep"), "no command is given");
  expect_refusal(shell("truestep verfy"), "did you mean 'verify'");
  expect_refusal(cli("verify --frobnicate"), "--frobnicate");
  expect_refusal(cli("list things"), "things");
  expect_refusal(cli("verify humanod"), "did you mean 'humanoid'");
  expect_refusal(cli("verify --variant cholesky/tile61"), "did you mean 'cholesky/tile16'");
  expect_refusal(cli("verify --variant 'nothing/*'"), "no variant matches 'nothing/*'");
  expect_refusal(cli("verify hand --variant hessian/shared-tiled:width=50"), "from 32 to 512 in steps of 32");
  expect_refusal(cli("verify hand --variant hessian/serial:width=64"), "no tunable");
  expect_refusal(cli("verify --device tpu"), "--device is 'tpu'");
  expect_refusal(cli("verify hand --sample 8"), "samples 0 to 7");
  expect_refusal(cli("verify hand --device emu32 --fault P99"), "no fault 'P99'");
  expect_refusal(cli("verify hand --device emu32 --fault P4 --variant hessian/serial"), "would not reach");
  expect_refusal(cli("verify hand --variant cholesky/fast --precision 64"), "nothing to check");
  expect_refusal(cli("verify borders_n4 --variant 'hessian/*'"), "nothing to check");
  expect_refusal(cli("verify hand --junit /no/such/folder/a.xml"), "cannot write /no/such/folder/a.xml");
  expect_refusal(cli("bench cholesky --sizes 200 --worlds 1048576 --device emu32"), "lower --worlds");
}

TEST_CASE("bad files exit 2, and name the file, the field and the cause") {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "bad.h5";
  const auto refused = [&](const std::string& cause) {
    const Reply reply = cli("verify --device emu32 " + word(path));
    expect_refusal(reply, cause);
    CHECK_SAYS(reply, path.string());
  };
  const auto refused_with = [&](Hdf5Content content, const std::string& cause,
                                const std::function<void(Arrays&)>& change) {
    for (auto& [name, array] : content.arrays) array = array.clone();
    change(content.arrays);
    write_hdf5(path, content);
    refused(cause);
  };
  refused("No such file");
  write_file(path, "a letter");
  refused("is not an HDF5 file");
  write_file(path, bytes_of(golden_of("hand")).substr(0, 20000));
  refused("truncated");
  refused_with({.arrays = {{"/weights", Array(Type::float32, {3})}}}, "neither a golden nor a dump", [](Arrays&) {});

  Hdf5Content golden = read_hdf5(golden_of("hand"));
  refused_with(golden, "content_hash", [](Arrays& arrays) { arrays.at("/cholesky/in/b").set(0, 5); });
  golden.integers["format_version"] = 99;
  refused_with(golden, "format_version 99", [](Arrays&) {});

  const Hdf5Content matrices = bare_inputs("borders_n4", "cholesky");
  refused_with(matrices, "/cholesky/in/b is missing", [](Arrays& arrays) { arrays.erase("/cholesky/in/b"); });
  refused_with(matrices, "would not judge",
               [](Arrays& arrays) { arrays["/cholesky/out/x"] = arrays["/cholesky/in/b"]; });
  refused_with(matrices, "H is not symmetric", [](Arrays& arrays) { arrays.at("/cholesky/in/H").set(1, 9); });
  refused_with(matrices, "b[1] is nan (sample 2)", [](Arrays& arrays) { arrays.at("/cholesky/in/b").set(9, NAN); });
  refused_with(matrices, "with nv = 4", [](Arrays& arrays) {
    arrays["/cholesky/in/b"] = Array(Type::float32, {5, 3});
  });
  refused_with(matrices, "limit of 1024", [](Arrays& arrays) {
    arrays["/cholesky/in/H"] = Array(Type::float32, {5, 1025, 1});
  });

  const Hdf5Content rows = bare_inputs("hand", "hessian");
  refused_with(rows, "nefc is 9999", [](Arrays& arrays) { arrays.at("/hessian/in/nefc").set(0, 9999); });
  refused_with(rows, "efc_state[0] is 7", [](Arrays& arrays) { arrays.at("/hessian/in/efc_state_path").set(0, 7); });
  refused_with(rows, "/hessian/in/efc_id[", [](Arrays& arrays) {
    for (std::int32_t& id : arrays.at("/hessian/in/efc_id").values<std::int32_t>()) id = -1;
  });
}

TEST_CASE("a solve needs only the arrays of the contract, and takes its settings as plain scalars") {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "mine.h5";
  Hdf5Content content = bare_inputs("condims_elliptic", "solve");
  const std::set<std::string> needed{"M",      "qfrc_smooth", "nefc",       "efc_J",
                                     "efc_D",  "efc_aref",    "efc_type",   "efc_frictionloss",
                                     "efc_id", "contact_dim", "contact_mu", "contact_friction"};
  std::erase_if(content.arrays, [&](const auto& entry) { return !needed.contains(fs::path(entry.first).filename()); });
  content.arrays["/solve/in/tolerance"] = filled(Type::float64, {}, 1e-5);
  content.arrays["/solve/in/iterations"] = filled(Type::int32, {}, 30);
  const auto verify_with = [&](const std::string& name, const std::function<void(Array&)>& change) {
    Hdf5Content changed = content;
    Array& array = changed.arrays["/solve/in/" + name];
    change(array = array.clone());
    if (array.size() == 0) changed.arrays.erase("/solve/in/" + name);
    write_hdf5(path, changed);
    return cli("verify --device emu32 --variant solve/monolith " + word(path));
  };
  const Reply reply = verify_with("M", [](Array&) {});
  REQUIRE_STATUS(reply, 0);
  CHECK(reply.json.at("samples").at("judged") == 8);

  const auto scale = [](double factor) {
    return [=](Array& array) {
      for (float& value : array.values<float>()) value *= factor;
    };
  };
  const auto parents = [](int second) {
    return [=](Array& array) {
      array = filled(Type::int32, {8, 35}, -1);
      for (int i = 0; i < 8; ++i) array[i].set(1, second);
    };
  };
  expect_refusal(verify_with("contact_mu", scale(1.7)), "call for");
  expect_refusal(verify_with("contact_mu", [](Array& array) { array = {}; }), "contact_mu is missing");
  expect_refusal(verify_with("efc_frictionloss", [](Array& array) { array = {}; }),
                 "efc_frictionloss is missing, though row 0");
  expect_refusal(verify_with("efc_D", scale(0)), "efc_D[0] is 0, and must be positive");
  expect_refusal(verify_with("efc_type", [](Array& array) { array.set(0, 9); }), "/solve/in/efc_type[0] is 9");
  expect_refusal(verify_with("iterations", [](Array& array) { array.set(0, -1); }),
                 "iterations is -1, and should be from 0 to 10000");
  expect_refusal(verify_with("solver", [](Array& array) { array = filled(Type::int32, {}, 0); }), "solver is 0");
  expect_refusal(verify_with("dof_parentid", parents(5)), "dof_parentid[1] is 5");
  expect_refusal(verify_with("dof_parentid", parents(0)), "the two dofs are not coupled");
}

TEST_CASE("a file with inputs alone gets its truth computed") {
  const TemporaryFolder folder;
  write_hdf5(folder.path() / "mine.h5", bare_inputs("borders_n17", "cholesky"));
  const std::string verify = "verify --device emu32 --variant cholesky/tile16-fused " + word(folder.path() / "mine.h5");
  CHECK(cli(verify).status == 0);
  CHECK(cli(verify + " --fault P5").status == 1);
}

TEST_CASE("a case in which nothing was judged exits 2, unless its manifest expects that") {
  const ScratchLibrary library;
  const std::string hopeless = "generator = \"matrices\"\nsizes = [30]\nsamples = [\"condition=1e14\"]\n";
  write_file(library.path("cases/hopeless.toml"), hopeless);
  write_file(library.path("cases/large.toml"), "generator = \"matrices\"\nsizes = [140]\nsamples = [\"\"]\n");
  REQUIRE(library.cli("regen").status == 0);
  const std::string fast = " --variant cholesky/fast --device emu32";
  expect_refusal(library.cli("verify" + fast), "nothing was judged in hopeless_n30");
  write_file(library.path("cases/hopeless.toml"), hopeless + "beyond_float32 = true\n");
  CHECK(library.cli("verify" + fast).status == 0);

  const Reply skipped = library.cli("verify large" + fast);
  expect_refusal(skipped, "takes up to 135 dofs, not 140");
  CHECK(skipped.checks("pass").empty());
}

TEST_CASE("a bad manifest names its line and key, and line endings do not matter") {
  const ScratchLibrary library;
  const auto listed = [&](const std::string& manifest) {
    write_file(library.path("cases/mine.toml"), manifest);
    return library.cli("list cases");
  };
  expect_refusal(listed("\nstesp = 5"), "mine.toml: line 2: unknown key 'stesp'; did you mean 'steps'");
  expect_refusal(listed("steps = \"many\""), "'steps' should be a whole number");
  expect_refusal(listed("samples = 0"), "'samples' is 0");
  expect_refusal(listed("sizes = [2]"), "'generator' is missing");
  expect_refusal(listed("steps = "), "mine.toml: line 1");
  expect_refusal(listed("generator = \"matrices\"\nsizes = [2000]\nsamples = [\"\"]"), "limit of 1024");
  expect_refusal(listed("generator = \"matrices\"\nsizes = [2]\nsamples = [\"condition=high\"]"), "should be a number");
  CHECK_SAYS(listed("\xEF\xBB\xBFsummary = \"from Windows\"\r\nsteps = 5\r\n"), "from Windows");
}

TEST_CASE("a GPU module that is built loads, and a missing card exits 3") {
  for (const std::string kind : {"cuda", "hip"}) {
    const Survey found = survey(kind);
    const Reply reply = cli(fmt::format("verify borders_n4 --device {}:{}", kind, found.devices.size()));
    REQUIRE_STATUS(reply, 3);
    // A bundle may hold the module of a runtime that this machine lacks.
    if (!fs::exists(Module::path_of(kind)) || (found.failed && !fs::exists(installation_root() / "CMakeCache.txt")))
      continue;
    CHECK_SAYS(reply, "device not present");
    const Module module(Module::path_of(kind));
    CHECK(module.abi().device_kind == kind);
    const auto of_library =
        std::ranges::count(module.variants(), "cholesky/blocked-upper-cublasdx", &Variant::base_name);
    CHECK(module.variants().size() - of_library == emulator(32).load_module(false).variants().size());
  }
}

TEST_SUITE_END();

}  // namespace truestep::testing
