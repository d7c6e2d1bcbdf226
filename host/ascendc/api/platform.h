// What host code may ask about the chip.
#pragma once

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN: the vendor's names.
namespace platform_ascendc {
enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class SocVersion {
  ASCEND910,
  ASCEND910B,
  ASCEND310P,
  ASCEND310B,
  ASCEND910_95,
  ASCEND950 = ASCEND910_95,
  ASCEND910_55,
  ASCEND910_93,
  RESERVED_VERSION = 99999
};
}  // namespace platform_ascendc

enum class NpuArch : uint32_t {
  DAV_1001 = 1001,
  DAV_2002 = 2002,
  DAV_2201 = 2201,
  DAV_3002 = 3002,
  DAV_3510 = 3510
};

namespace fe {
enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM };

// The chip's figures, which aicsim fills in.
struct PlatFormInfos {
  uint32_t cube_cores = 0;
  uint32_t vector_cores = 0;
  bool is_split = true;  // the two are different cores
  uint64_t bytes[static_cast<size_t>(platform_ascendc::CoreMemType::RESERVED) + 1] = {};
  uint64_t l2_bytes_per_cycle = 0;
  uint64_t hbm_bytes_per_cycle = 0;
  uint32_t system_workspace_bytes = 0;
  platform_ascendc::SocVersion version = platform_ascendc::SocVersion::RESERVED_VERSION;

  uint32_t GetCoreNum() const { return vector_cores; }
  void GetLocalMemSize(LocalMemType memory, uint64_t& size) const {
    size = bytes[static_cast<size_t>(memory)];
  }
};
}  // namespace fe

namespace platform_ascendc {

class PlatformAscendC {
 public:
  explicit PlatformAscendC(const fe::PlatFormInfos* chip) : chip_(chip) {}

  uint32_t GetCoreNum() const { return chip_->vector_cores; }
  uint32_t GetCoreNumAic() const { return chip_->cube_cores; }
  uint32_t GetCoreNumAiv() const { return chip_->vector_cores; }
  uint32_t GetCoreNumVector() const { return 0; }  // those besides the AI Cores
  void GetCoreMemSize(CoreMemType memory, uint64_t& bytes) const {
    bytes = chip_->bytes[static_cast<size_t>(memory)];
  }
  void GetCoreMemBw(CoreMemType memory, uint64_t& bytes_per_cycle) const {
    bytes_per_cycle = memory == CoreMemType::L2    ? chip_->l2_bytes_per_cycle
                      : memory == CoreMemType::HBM ? chip_->hbm_bytes_per_cycle
                                                   : 0;
  }
  uint32_t GetLibApiWorkSpaceSize() const { return chip_->system_workspace_bytes; }
  SocVersion GetSocVersion() const { return chip_->version; }
  NpuArch GetCurNpuArch() const { return chip_->is_split ? NpuArch::DAV_2201 : NpuArch::DAV_2002; }
  // The blocks that a launch needs so that each of `slices` has a vector core.
  uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const {
    if (cube_cores == 0 || cube_cores > vector_cores) return slices;
    const uint32_t group = vector_cores / cube_cores;
    return (slices + group - 1) / group;
  }
  uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const {
    return CalcTschBlockDim(slices, cube_cores, vector_cores);
  }

 private:
  const fe::PlatFormInfos* chip_;
};

class PlatformAscendCManager {
 public:
  // The chip that is being simulated, whichever is named.
  static PlatformAscendC* GetInstance(const char* name = nullptr);
};

}  // namespace platform_ascendc
// NOLINTEND
