// The encoding (postcard) and the pipes of `crates/model/src/probe.rs`, whose order of fields it keeps.
#ifndef PASSTRAIL_WIRE_H
#define PASSTRAIL_WIRE_H

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringRef.h"
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace passtrail {

using Id = uint32_t;

class List;

class Encoder {
public:
  /// An integer, a boolean, a length or the index of an enum's variant.
  Encoder &number(uint64_t Value) {
    for (; Value >= 0x80; Value >>= 7)
      Bytes.push_back(static_cast<char>(Value | 0x80));
    Bytes.push_back(static_cast<char>(Value));
    return *this;
  }
  Encoder &signedNumber(int64_t Value) {
    return number(static_cast<uint64_t>(Value) << 1 ^ static_cast<uint64_t>(Value >> 63));
  }
  /// Begins an optional value, and says whether that must follow.
  bool some(bool Present) {
    number(Present);
    return Present;
  }
  Encoder &raw(llvm::StringRef More) {
    Bytes.append(More);
    return *this;
  }
  Encoder &string(llvm::StringRef Text) { return number(Text.size()).raw(Text); }
  Encoder &maybe(std::optional<Id> Value) { return Value ? number(1).number(*Value) : number(0); }
  Encoder &list(const List &Items);
  Encoder &maybeList(bool Present, const List &Items) { return Present ? number(1).list(Items) : number(0); }

  llvm::StringRef bytes() const { return Bytes; }
  void clear() { Bytes.clear(); }

private:
  llvm::SmallString<96> Bytes;
};

/// A sequence whose length is known only at its end.
class List {
public:
  Encoder &add() {
    ++Count;
    return Items;
  }
  bool empty() const { return Count == 0; }
  uint32_t size() const { return Count; }
  void clear() {
    Count = 0;
    Items.clear();
  }

private:
  friend class Encoder;
  uint32_t Count = 0;
  Encoder Items;
};

inline Encoder &Encoder::list(const List &Items) { return number(Items.Count).raw(Items.Items.bytes()); }

/// Reads zeros past the end of its frame.
class Decoder {
public:
  explicit Decoder(std::string Frame) : Frame(std::move(Frame)) {}
  uint32_t number();
  std::string string();

private:
  std::string Frame;
  size_t At = 0;
};

class Channel {
public:
  /// Whether Passtrail started this process. Stock `opt` can load the probe for its passes alone.
  static bool isOpen();
  static Decoder receive();
  void send(const Encoder &Message);
  void flush();

private:
  std::string Unsent;
};

/// Folds values into a fingerprint.
class Hasher {
public:
  Hasher &add(uint64_t Value) {
    State = (State ^ Value) * 0x9e3779b97f4a7c15ULL;
    State ^= State >> 29;
    return *this;
  }
  Hasher &add(const void *Pointer) { return add(reinterpret_cast<uintptr_t>(Pointer)); }
  Hasher &text(llvm::StringRef Text);
  /// Never 0, which stands for "not yet seen", nor a DenseMap's reserved keys.
  uint64_t value() const { return (State >> 2) | (1ULL << 62); }

private:
  uint64_t State = 0x243f6a8885a308d3ULL;
};

/// Postcard's strings must be UTF-8, and LLVM's need not be.
std::string asUtf8(llvm::StringRef Text);

/// Stores `Now` in `Last`, and says whether that changed it.
inline bool renew(uint64_t &Last, uint64_t Now) { return std::exchange(Last, Now) != Now; }

} // namespace passtrail

#endif
