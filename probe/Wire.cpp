#include "Wire.h"

#include "llvm/Support/JSON.h"
#include <cerrno>
#include <cstring>
#include <sys/stat.h>
#include <unistd.h>

namespace passtrail {

static constexpr int FactsFd = 98;
static constexpr int ControlFd = 99;

/// Moves all `Size` bytes. With nobody left at the other end, the run has no purpose.
template <typename Byte, typename Transfer>
static void transferAll(Transfer Move, int Fd, Byte *Data, size_t Size) {
  while (Size > 0) {
    ssize_t Moved = Move(Fd, Data, Size);
    if (Moved < 0 && errno == EINTR)
      continue;
    if (Moved <= 0)
      _exit(1);
    Data += Moved;
    Size -= Moved;
  }
}

uint32_t Decoder::number() {
  uint32_t Value = 0;
  for (unsigned Shift = 0; At < Frame.size() && Shift < 32; Shift += 7) {
    auto Byte = static_cast<uint8_t>(Frame[At++]);
    Value |= static_cast<uint32_t>(Byte & 0x7f) << Shift;
    if (Byte < 0x80)
      break;
  }
  return Value;
}

std::string Decoder::string() {
  uint32_t Size = number();
  std::string Text = Frame.substr(At, Size);
  At += Text.size();
  return Text;
}

bool Channel::isOpen() {
  auto IsPipe = [](int Fd) {
    struct stat Status = {};
    return fstat(Fd, &Status) == 0 && S_ISFIFO(Status.st_mode);
  };
  return IsPipe(FactsFd) && IsPipe(ControlFd);
}

Decoder Channel::receive() {
  uint8_t Size[4] = {};
  transferAll(read, ControlFd, Size, sizeof Size);
  std::string Frame(Size[0] | Size[1] << 8 | Size[2] << 16 | static_cast<uint32_t>(Size[3]) << 24, '\0');
  transferAll(read, ControlFd, Frame.data(), Frame.size());
  return Decoder(std::move(Frame));
}

void Channel::send(const Encoder &Message) {
  for (unsigned Shift = 0; Shift < 32; Shift += 8)
    Unsent.push_back(static_cast<char>(Message.bytes().size() >> Shift));
  Unsent += Message.bytes();
}

void Channel::flush() {
  transferAll(write, FactsFd, Unsent.data(), Unsent.size());
  Unsent.clear();
}

std::string asUtf8(llvm::StringRef Text) {
  return llvm::json::isUTF8(Text) ? Text.str() : llvm::json::fixUTF8(Text);
}

Hasher &Hasher::text(llvm::StringRef Text) {
  add(Text.size());
  uint64_t Word = 0;
  for (; Text.size() >= sizeof Word; Text = Text.drop_front(sizeof Word)) {
    std::memcpy(&Word, Text.data(), sizeof Word);
    add(Word);
  }
  for (char Byte : Text)
    Word = Word << 8 | static_cast<uint8_t>(Byte);
  return add(Word);
}

} // namespace passtrail
