/* Boule's own objects may be T_DATA too, and have no type where an extension's have theirs. */
#ifndef BOULE_RTYPEDDATA_H
#define BOULE_RTYPEDDATA_H
#pragma GCC system_header
#include_next "ruby/internal/core/rtypeddata.h"

BOULE_QUESTION const rb_data_type_t *boule_data_type(VALUE object);

#undef RTYPEDDATA_TYPE
#define RTYPEDDATA_TYPE boule_data_type
#undef TypedData_Get_Struct
#define TypedData_Get_Struct(object, type, data_type, variable) ((variable) = (type *)rb_check_typeddata((object), (data_type)))
#endif
