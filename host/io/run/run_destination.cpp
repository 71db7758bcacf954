#include "host/io/run/run_destination.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <system_error>

#include "glmsweep/errors.hpp"
#include "host/io/run/run.hpp"

namespace glmsweep::io {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

[[noreturn]] void refuse_out(const FilePath& out, std::string_view reason) {
  throw InputError(fmt::format("the run cannot go to {}: {}", out.string(), reason));
}

/// Without links or a final slash, so that a rename moves the folder itself.
FilePath resolve(const FilePath& out) {
  const FilePath folder = fs::weakly_canonical(fs::absolute(out));
  return folder.has_filename() ? folder : folder.parent_path();
}

FilePath make_temporary_folder(const FilePath& parent) {
  std::string name = (parent / "glmsweep-partial-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) {
    throw fs::filesystem_error("cannot make a folder", parent, {errno, std::generic_category()});
  }
  return name;
}

bool is_mount_point(const FilePath& folder) {
  struct stat own {};
  struct stat parent {};
  return stat(folder.c_str(), &own) == 0 && stat(folder.parent_path().c_str(), &parent) == 0 &&
         own.st_dev != parent.st_dev;
}

/// The files that the folder's run.json lists as the run's own; none if it is not a run folder.
Names files_of_run(const FilePath& folder) {
  if (!fs::is_regular_file(folder / "run.json")) return {};
  try {
    const auto run = nlohmann::json::parse(open_input(folder / "run.json"));
    return run.at("format") == kRunFormat ? run.at("files").get<Names>() : Names();
  } catch (const nlohmann::json::exception&) {
    return {};
  }
}

bool contains(const Names& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

/// What the folder holds beside an earlier run. Throws if a run of `files` may not replace it.
Names users_entries(const FilePath& folder, const Names& files) {
  const Names earlier = files_of_run(folder);
  Names entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (earlier.empty()) {
      refuse_out(folder, "the folder is not empty and is not a glmsweep run; give a new folder");
    }
    const std::string name = entry.path().filename().string();
    if (contains(earlier, name) && !entry.is_directory()) continue;
    if (contains(files, name)) {
      refuse_out(folder, fmt::format("{} is not part of the earlier run, and this run would "
                                     "overwrite it; move it, or give another folder",
                                     name));
    }
    entries.push_back(name);
  }
  return entries;
}

void check_existing(const FilePath& folder, const Names& files) {
  if (!fs::is_directory(folder)) refuse_out(folder, "this is a file, not a folder");
  users_entries(folder, files);
  if (fs::equivalent(folder, ".") || is_mount_point(folder)) {
    refuse_out(folder,
               "a run replaces its folder, which cannot be the current folder or a mount "
               "point; give a folder inside it");
  }
  if (access(folder.c_str(), W_OK) != 0) refuse_out(folder, "the folder cannot be written");
}

/// Tries whether something can be made beside `out`, and has `judge` look at what is there.
void check_place(const FilePath& out, const std::function<void(const FilePath&)>& judge) {
  try {
    const FilePath place = resolve(out);
    if (fs::exists(fs::symlink_status(place))) judge(place);
    FilePath parent = place.parent_path();
    while (!fs::exists(fs::symlink_status(parent))) parent = parent.parent_path();
    fs::remove(make_temporary_folder(parent));
  } catch (const fs::filesystem_error& error) {
    refuse_out(
        out, fmt::format("cannot write in {}: {}", error.path1().string(), error.code().message()));
  }
}

/// Makes a temporary folder beside `place` and calls use() on it. If that throws, it is removed.
FilePath stage_beside(const FilePath& place, const std::function<void(const FilePath&)>& use) {
  fs::create_directories(place.parent_path());
  FilePath staging = make_temporary_folder(place.parent_path());
  try {
    use(staging);
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(staging, ignored);
    throw;
  }
  return staging;
}

// Two renames, since network file systems cannot exchange two folders in one step. At every
// moment each run is whole, either at `folder` or under `staging`.
void swap_into_place(const FilePath& staging, const FilePath& folder, const Names& files) {
  const FilePath fresh = staging / "new";
  const FilePath earlier = staging / "earlier";
  if (!fs::exists(folder)) return fs::rename(fresh, folder);
  const Names kept = users_entries(folder, files);
  fs::permissions(fresh, fs::status(folder).permissions());
  fs::rename(folder, earlier);
  try {
    fs::rename(fresh, folder);
  } catch (const fs::filesystem_error&) {
    fs::rename(earlier, folder);
    throw;
  }
  for (const std::string& name : kept) fs::rename(earlier / name, folder / name);
}

}  // namespace

void check_destination(const FilePath& out, const Names& files) {
  check_place(out, [&](const FilePath& folder) { check_existing(folder, files); });
}

void check_file_destination(const FilePath& out, const std::vector<FilePath>& inputs) {
  std::error_code ignored;
  if (fs::is_other(out, ignored)) return;
  if (!out.has_filename()) refuse_out(out, "this is a folder; give a file");
  check_place(out, [&](const FilePath& file) {
    if (fs::is_directory(file)) refuse_out(out, "this is a folder; give a file");
    const auto is_same = [&](const FilePath& input) {
      return fs::equivalent(file, input, ignored);
    };
    if (std::ranges::any_of(inputs, is_same) ||
        contains(files_of_run(file.parent_path()), file.filename().string())) {
      refuse_out(out, "this would overwrite an input or a run's own file; give another name");
    }
    if (access(file.c_str(), W_OK) != 0) refuse_out(out, "the file cannot be written");
  });
}

void replace_file(const FilePath& out, const std::function<void(const FilePath&)>& write) {
  std::error_code ignored;
  if (fs::is_other(out, ignored)) return write(out);
  const FilePath file = resolve(out);
  const FilePath staging = stage_beside(file, [&](const FilePath& temporary) {
    const FilePath fresh = temporary / file.filename();
    write(fresh);
    if (fs::exists(file)) fs::permissions(fresh, fs::status(file).permissions());
    fs::rename(fresh, file);
  });
  fs::remove(staging, ignored);
}

void replace_destination(const FilePath& out, const Names& files,
                         const std::function<void(const FilePath&)>& write) {
  const FilePath folder = resolve(out);
  const FilePath staging = stage_beside(folder, [&](const FilePath& temporary) {
    fs::create_directory(temporary / "new");
    write(temporary / "new");
  });
  try {
    swap_into_place(staging, folder, files);
  } catch (const std::exception& error) {
    // A finished run and the user's files are worth more than tidiness.
    throw Error(fmt::format("{}. Nothing was deleted: what is missing from {} is in {}",
                            error.what(), folder.string(), staging.string()));
  }
  std::error_code ignored;
  fs::remove_all(staging, ignored);
}

}  // namespace glmsweep::io
