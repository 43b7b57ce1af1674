/* What configures Caliper's own measurement. rsinst accepts all of it, without effect. */
#ifndef RSINST_CALIPER_MANAGER_H
#define RSINST_CALIPER_MANAGER_H

#include "rsinst_caliper.h"

typedef struct {
    char unused;
} cali_ConfigManager;

typedef struct {
    struct {
        const char *ccharp;
    } addr;
    size_t len;
    char cxx;
} cali_SHROUD_array;

/* NOLINTBEGIN(misc-unused-parameters) */
RSINST_CALI_FUNCTION_ void cali_mpi_init(void)
{
}
RSINST_CALI_FUNCTION_ cali_ConfigManager *cali_ConfigManager_new(cali_ConfigManager *manager)
{
    return manager;
}
RSINST_CALI_FUNCTION_ void cali_ConfigManager_add(cali_ConfigManager *manager, const char *text)
{
}
RSINST_CALI_FUNCTION_ void cali_ConfigManager_set_default_parameter(cali_ConfigManager *manager, const char *name,
                                                                    const char *value)
{
}
RSINST_CALI_FUNCTION_ int cali_ConfigManager_error(const cali_ConfigManager *manager)
{
    return 0;
}
RSINST_CALI_FUNCTION_ void cali_ConfigManager_error_msg_bufferify(const cali_ConfigManager *manager,
                                                                  cali_SHROUD_array *message)
{
    message->addr.ccharp = "";
    message->len = 0;
}
RSINST_CALI_FUNCTION_ void cali_SHROUD_memory_destructor(const void *message)
{
}
RSINST_CALI_FUNCTION_ void cali_ConfigManager_start(cali_ConfigManager *manager)
{
}
/* NOLINTEND(misc-unused-parameters) */
#define cali_ConfigManager_stop cali_ConfigManager_start
#define cali_ConfigManager_flush cali_ConfigManager_start
#define cali_ConfigManager_delete cali_ConfigManager_start
#define cali_ConfigManager_add_config_spec cali_ConfigManager_add
#define cali_ConfigManager_add_option_spec cali_ConfigManager_add

#ifdef __cplusplus
extern "C++" {
#include <vector>

namespace cali
{
inline namespace rsinst_accepted
{
struct ConfigManager {
    typedef std::map<std::string, std::string> argmap_t;
    typedef std::vector<std::string> texts_t;

    explicit ConfigManager(const char * = "")
    {
    }
    bool add(const char *)
    {
        return true;
    }
    bool add(const char *, argmap_t &)
    {
        return true;
    }
    void add_config_spec(const char *)
    {
    }
    void add_option_spec(const char *)
    {
    }
    void load(const char *)
    {
    }
    void set_default_parameter(const char *, const char *)
    {
    }
    void set_default_parameter_for_config(const char *, const char *, const char *)
    {
    }
    void start()
    {
    }
    void stop()
    {
    }
    void flush()
    {
    }
    bool error() const
    {
        return false;
    }
    std::string error_msg() const
    {
        return "";
    }
    std::string check(const char *, bool = false) const
    {
        return "";
    }
    std::string get_documentation_for_spec(const char *) const
    {
        return "";
    }
    texts_t available_config_specs() const
    {
        return texts_t();
    }
    static std::string check_config_string(const char *, bool = false)
    {
        return "";
    }
    static texts_t available_configs()
    {
        return texts_t();
    }
    static texts_t get_config_docstrings()
    {
        return texts_t();
    }
};
} // namespace rsinst_accepted
} // namespace cali
}
#endif

#endif
