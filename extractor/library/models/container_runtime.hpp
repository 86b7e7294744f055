// The parts of libstdc++'s and libc++'s containers and smart pointers that are compiled into those libraries, so that
// the rest of their code can be followed. Each keeps to the layouts in the library's headers.
#pragma once
#pragma clang system_header

#include "text.hpp"

namespace __riffle {

/// libstdc++ only needs its trees to be balanced, so these are AVL trees, with a node's height in place of its colour.
/// The header has height 0; its parent is the root, and its children are the first and the last node.
struct TreeNode {
  int height;
  TreeNode* parent;
  TreeNode* child[2];

  static int height_of(const TreeNode* node) { return node ? node->height : 0; }
  void measure() {
    const int left = height_of(child[0]);
    const int right = height_of(child[1]);
    const int now = 1 + (left > right ? left : right);
    if (height != now) height = now;
  }
  int lean() const { return height_of(child[1]) - height_of(child[0]); }

  template <int Side>
  TreeNode* neighbour() {
    if (height == 0) return child[1];
    TreeNode* node = child[Side];
    if (node) {
      while (node->child[1 - Side]) node = node->child[1 - Side];
      return node;
    }
    for (node = this; node->parent->height != 0 && node == node->parent->child[Side];) node = node->parent;
    return node->parent;
  }

  void give_way_to(TreeNode* other) {
    (parent->height == 0 ? parent->parent : parent->child[parent->child[1] == this]) = other;
    if (other) other->parent = parent;
  }

  void attach(int side, TreeNode* node) {
    child[side] = node;
    if (node) node->parent = this;
  }

  /// The child on that side takes this node's place.
  TreeNode* rotate(int side) {
    TreeNode* top = child[side];
    give_way_to(top);
    attach(side, top->child[1 - side]);
    top->attach(1 - side, this);
    measure();
    top->measure();
    return top;
  }

  static void rebalance(TreeNode* node) {
    for (; node->height != 0; node = node->parent) {
      node->measure();
      const int lean = node->lean();
      if (lean >= -1 && lean <= 1) continue;
      const int side = lean > 0;
      if (node->child[side]->lean() * lean < 0) node->child[side]->rotate(1 - side);
      node = node->rotate(side);
    }
  }
};

RIFFLE_REPLACES(_ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base, TreeNode*, TreeNode* node) {
  return node->neighbour<1>();
}
RIFFLE_REPLACES(_ZSt18_Rb_tree_incrementPKSt18_Rb_tree_node_base, TreeNode*, TreeNode* node) {
  return node->neighbour<1>();
}
RIFFLE_REPLACES(_ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base, TreeNode*, TreeNode* node) {
  return node->neighbour<0>();
}
RIFFLE_REPLACES(_ZSt18_Rb_tree_decrementPKSt18_Rb_tree_node_base, TreeNode*, TreeNode* node) {
  return node->neighbour<0>();
}

RIFFLE_REPLACES(_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_, void, bool left, TreeNode* node,
                TreeNode* parent, TreeNode* header) {
  node->height = 1;
  node->child[0] = node->child[1] = nullptr;
  node->parent = parent;
  if (parent == header) {
    header->parent = header->child[0] = header->child[1] = node;
    return;
  }
  parent->child[!left] = node;
  if (header->child[!left] == parent) header->child[!left] = node;
  TreeNode::rebalance(parent);
}

RIFFLE_REPLACES(_ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_, TreeNode*, TreeNode* node,
                TreeNode* header) {
  if (header->child[0] == node) header->child[0] = node->neighbour<1>();
  if (header->child[1] == node) header->child[1] = node->neighbour<0>();
  TreeNode* lowest = node->parent;
  if (node->child[0] && node->child[1]) {
    TreeNode* next = node->neighbour<1>();
    lowest = next->parent == node ? next : next->parent;
    next->give_way_to(next->child[1]);
    next->attach(0, node->child[0]);
    next->attach(1, node->child[1]);
    node->give_way_to(next);
  } else {
    node->give_way_to(node->child[node->child[0] == nullptr]);
  }
  TreeNode::rebalance(lowest);
  return node;
}

struct ListNode {
  ListNode* next;
  ListNode* previous;

  static void join(ListNode* first, ListNode* second) {
    first->next = second;
    second->previous = first;
  }
  /// Takes the place of a list's head, whose neighbours these were.
  void replace(ListNode* head, ListNode* first, ListNode* last) {
    if (first == head) return join(this, this);
    join(this, first);
    join(last, this);
  }
};

RIFFLE_REPLACES(_ZNSt8__detail15_List_node_base7_M_hookEPS0_, void, ListNode* node, ListNode* at) {
  ListNode::join(at->previous, node);
  ListNode::join(node, at);
}
RIFFLE_REPLACES(_ZNSt8__detail15_List_node_base9_M_unhookEv, void, ListNode* node) {
  ListNode::join(node->previous, node->next);
}
RIFFLE_REPLACES(_ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_, void, ListNode* at, ListNode* first,
                ListNode* last) {
  if (at == last) return;
  ListNode* final = last->previous;
  ListNode::join(first->previous, last);
  ListNode::join(at->previous, first);
  ListNode::join(final, at);
}
RIFFLE_REPLACES(_ZNSt8__detail15_List_node_base10_M_reverseEv, void, ListNode* head) {
  ListNode* node = head;
  do {
    ListNode* next = node->next;
    node->next = node->previous;
    node->previous = next;
    node = next;
  } while (node != head);
}
RIFFLE_REPLACES(_ZNSt8__detail15_List_node_base4swapERS0_S1_, void, ListNode* a, ListNode* b) {
  ListNode* first = a->next;
  ListNode* last = a->previous;
  a->replace(b, b->next, b->previous);
  b->replace(a, first, last);
}

inline unsigned long prime_from(unsigned long number) {
  if (number <= 2) return 2;
  for (unsigned long divisor = 2; divisor * divisor <= number; ++divisor) {
    if (number % divisor != 0) continue;
    ++number;
    divisor = 1;
  }
  return number;
}

struct RehashPolicy {
  float load_factor;
  unsigned long next_resize;
};
struct Rehash {
  bool needed;
  unsigned long buckets;
};

RIFFLE_REPLACES(_ZNKSt8__detail20_Prime_rehash_policy11_M_next_bktEm, unsigned long, RehashPolicy* policy,
                unsigned long wanted) {
  if (wanted == 0) return 1;
  // Past 97, libstdc++ skips some primes.
  if (wanted > 97 && wanted != 118 && wanted != 254)
    __riffle_assume("A large hash table takes the smallest prime number of buckets that is enough.");
  const unsigned long buckets = prime_from(wanted);
  policy->next_resize = static_cast<unsigned long>(buckets * double{policy->load_factor});
  return buckets;
}
RIFFLE_REPLACES(_ZNKSt8__detail20_Prime_rehash_policy14_M_need_rehashEmmm, Rehash, RehashPolicy* policy,
                unsigned long buckets, unsigned long size, unsigned long added) {
  constexpr unsigned long kFirstRoom = 11;
  if (size + added <= policy->next_resize) return {false, 0};
  const unsigned long room = policy->next_resize == 0 && size + added < kFirstRoom ? kFirstRoom : size + added;
  const auto needed = static_cast<unsigned long>(room / double{policy->load_factor});
  if (needed < buckets) {
    policy->next_resize = static_cast<unsigned long>(buckets * double{policy->load_factor});
    return {false, 0};
  }
  return {true, __riffle_model__ZNKSt8__detail20_Prime_rehash_policy11_M_next_bktEm(
                    policy, needed + 1 > 2 * buckets ? needed + 1 : 2 * buckets)};
}
RIFFLE_REPLACES(_ZNSt3__112__next_primeEm, unsigned long, unsigned long number) {
  return number == 0 ? 0 : prime_from(number);
}

// MurmurHash64A, so that a table of known strings iterates as it does natively.
RIFFLE_REPLACES(_ZSt11_Hash_bytesPKvmm, unsigned long, const unsigned char* bytes, unsigned long size,
                unsigned long seed) {
  const char* letters = reinterpret_cast<const char*>(bytes);
  if (!__riffle_is_known(reinterpret_cast<long>(bytes)) || !__riffle_is_known(size))
    return __riffle_combine(text_at(letters, size), 0, kHash);
  constexpr unsigned long kMultiplier = 0xc6a4a7935bd1e995;
  const auto mixed = [](unsigned long word) { return word ^ word >> 47; };
  unsigned long hash = seed ^ size * kMultiplier;
  for (unsigned long at = 0; at < size; at += 8) {
    unsigned long word = 0;
    __builtin_memcpy(&word, bytes + at, size - at < 8 ? size - at : 8);
    hash = (hash ^ (size - at < 8 ? word : mixed(word * kMultiplier) * kMultiplier)) * kMultiplier;
  }
  return __riffle_combine(__riffle_text(letters, size), mixed(mixed(hash) * kMultiplier), kHash);
}

/// libc++'s control block of a shared_ptr. Both counts start at 0 for one owner.
struct SharedCount {
  void (**functions)(SharedCount*);
  long owners;
  long observers;
};

RIFFLE_REPLACES(_ZNSt3__119__shared_weak_count14__release_weakEv, void, SharedCount* count) {
  constexpr int kOnZeroSharedWeak = 4;
  if (__atomic_fetch_sub(&count->observers, 1, __ATOMIC_SEQ_CST) == 0) count->functions[kOnZeroSharedWeak](count);
}
RIFFLE_REPLACES(_ZNSt3__119__shared_weak_count4lockEv, SharedCount*, SharedCount* count) {
  for (long owners = __atomic_load_n(&count->owners, __ATOMIC_SEQ_CST); owners != -1;) {
    if (__atomic_compare_exchange_n(&count->owners, &owners, owners + 1, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
      return count;
  }
  return nullptr;
}
RIFFLE_REPLACES(_ZNSt3__119__shared_weak_countD2Ev, void, SharedCount*) {}
RIFFLE_REPLACES(_ZNKSt3__119__shared_weak_count13__get_deleterERKSt9type_info, void*, SharedCount*, const void*) {
  return nullptr;
}

}  // namespace __riffle
