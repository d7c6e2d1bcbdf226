#pragma once

namespace aicsim::cores {

// The cores that run a launch, in groups that take one block at a time. A group is one core, or in
// a mixed launch a cube core and its partners, the vector cores.
struct Crew {
  int groups = 0;
  int first_leader = 0;
  int first_partner = 0;
  int partners = 0;  // in each group

  int group_size() const { return 1 + partners; }
  bool is_partner(int core) const {
    return core >= first_partner && core < first_partner + groups * partners;
  }
  int group_of(int core) const {
    return is_partner(core) ? (core - first_partner) / partners : core - first_leader;
  }
  // Member 0 is the leader.
  int core_of(int group, int member) const {
    return member == 0 ? first_leader + group : first_partner + group * partners + member - 1;
  }
};

}  // namespace aicsim::cores
