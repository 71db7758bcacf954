// Opening and writing files, with errors that name them.
#pragma once

#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <string_view>

namespace glmsweep::io {

using FilePath = std::filesystem::path;

/// Throws InputError for a fault in the file: "<file>: <reason>".
[[noreturn]] void refuse(const FilePath& file, std::string_view reason);

/// Throws InputError unless `file` is a regular file or a pipe that can be read. Either may be
/// opened many times. Code that opens an input in another way must ask as_regular_file() for its
/// path.
std::ifstream open_input(const FilePath& file);

/// The size of an input. It throws as open_input() does.
std::size_t input_bytes(const FilePath& file);

/// Whether these are the file's first bytes. It throws as open_input() does.
bool starts_with(const FilePath& file, std::string_view bytes);

/// Writes the parts in turn, and waits until they are on the disk. Throws std::system_error.
void write_file(const FilePath& file, std::initializer_list<std::string_view> parts);

}  // namespace glmsweep::io
